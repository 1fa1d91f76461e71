<eventFormatter name="BusyText" xmlns="http://wso2.org/carbon/eventformatter">
  <from streamName="busy_countries" version="1.0.0"/>
  <mapping customMapping="disable" type="text"/>
  <to eventAdaptorName="texts" eventAdaptorType="sms">
    <property name="sms.no">+15555550123</property>
  </to>
</eventFormatter>
