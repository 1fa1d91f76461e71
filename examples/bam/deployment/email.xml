<eventFormatter name="BusyMail" xmlns="http://wso2.org/carbon/eventformatter">
  <from streamName="busy_countries" version="1.0.0"/>
  <mapping customMapping="enable" type="text">
    <inline>{{country}} made {{requests}} requests.</inline>
  </mapping>
  <to eventAdaptorName="mail" eventAdaptorType="email">
    <property name="email.address">ops@example.com</property>
    <property name="email.subject">Busy country</property>
  </to>
</eventFormatter>
