<streamDefinitions xmlns="http://wso2.org/carbon/databridge">
  <streamDefinition name="busy_countries" version="1.0.0">
    <payloadData>
      <property name="country" type="String"/>
      <property name="requests" type="int"/>
    </payloadData>
  </streamDefinition>
</streamDefinitions>
