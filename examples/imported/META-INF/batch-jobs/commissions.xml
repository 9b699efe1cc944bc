<?xml version="1.0" encoding="UTF-8"?>
<!-- Works out each region's commissions, and holds the payment if a region is over budget. -->
<job id="commissions" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <properties>
    <property name="out" value="#{jobParameters['output']}?:.;"/>
  </properties>

  <step id="calculate" next="totals">
    <chunk item-count="100" skip-limit="3">
      <reader ref="salesReader">
        <properties>
          <property name="path" value="#{jobParameters['sales']}?:sales;/#{partitionPlan['region']}.csv"/>
        </properties>
      </reader>
      <processor ref="com.example.sales.ApplyRate">
        <properties>
          <property name="rate.percent" value="#{jobParameters['rate.percent']}?:5;"/>
        </properties>
      </processor>
      <writer ref="commissionWriter">
        <properties>
          <property name="path" value="#{jobProperties['out']}/#{partitionPlan['region']}-commissions.csv"/>
        </properties>
      </writer>
      <skippable-exception-classes>
        <include class="com.example.BadRecordException"/>
      </skippable-exception-classes>
    </chunk>
    <partition>
      <plan partitions="2">
        <properties partition="0"><property name="region" value="east"/></properties>
        <properties partition="1"><property name="region" value="west"/></properties>
      </plan>
    </partition>
  </step>

  <split id="totals" next="within-budget">
    <flow id="east">
      <step id="east-total">
        <batchlet ref="total">
          <properties><property name="file" value="#{jobProperties['out']}/east-commissions.csv"/></properties>
        </batchlet>
      </step>
    </flow>
    <flow id="west">
      <step id="west-total">
        <batchlet ref="total">
          <properties><property name="file" value="#{jobProperties['out']}/west-commissions.csv"/></properties>
        </batchlet>
      </step>
    </flow>
  </split>

  <decision id="within-budget" ref="checkBudget">
    <properties>
      <property name="budget" value="#{jobParameters['budget']}?:100000;"/>
    </properties>
    <stop on="OVER" exit-status="OVER BUDGET"/>
    <next on="*" to="approve"/>
  </decision>

  <step id="approve">
    <batchlet ref="approve">
      <properties><property name="file" value="#{jobProperties['out']}/approved.txt"/></properties>
    </batchlet>
  </step>
</job>
