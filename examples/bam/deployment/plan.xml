<?xml version="1.0" encoding="UTF-8"?>
<executionPlan name="BusyCountries" xmlns="http://wso2.org/carbon/eventprocessor">
  <importedStreams>
    <stream name="country_notifications" version="1.0.0" as="country"/>
  </importedStreams>
  <queryExpressions><![CDATA[
    from country[requestCount > 1000] select country, requestCount as requests insert into Busy;
  ]]></queryExpressions>
  <exportedStreams>
    <stream name="busy_countries" version="1.0.0" valueOf="Busy"/>
  </exportedStreams>
</executionPlan>
