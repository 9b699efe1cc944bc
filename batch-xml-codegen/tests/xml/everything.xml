<?xml version="1.0" encoding="UTF-8"?>
<job id="month-end" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0" restartable="true">
  <properties>
    <property name="folder" value="#{jobParameters['work.folder']}?:ledger;"/>
    <property name="last" value="wrap-up"/>
  </properties>
  <listeners>
    <listener ref="auditTrail"/>
  </listeners>
  <step id="post" next="reports" start-limit="3" allow-start-if-complete="false">
    <properties>
      <property name="file" value="#{jobProperties['folder']}/entries.csv"/>
    </properties>
    <listeners>
      <listener ref="auditTrail"/>
    </listeners>
    <chunk checkpoint-policy="custom" item-count="50" time-limit="5" skip-limit="2" retry-limit="1">
      <reader ref="com.acme.EntryReader">
        <properties>
          <property name="path" value="#{jobProperties['file']}"/>
          <property name="first.line" value="#{partitionPlan['first']}"/>
        </properties>
      </reader>
      <processor ref="entryChecker"/>
      <writer ref="ledgerWriter"/>
      <checkpoint-algorithm ref="everyAccount"/>
      <skippable-exception-classes>
        <include class="java.lang.Exception"/>
        <exclude class="java.io.IOException"/>
      </skippable-exception-classes>
      <retryable-exception-classes>
        <include class="com.acme.LedgerBusy"/>
      </retryable-exception-classes>
      <no-rollback-exception-classes>
        <include class="#{jobParameters['in.place']}?:com.acme.LedgerBusy;"/>
      </no-rollback-exception-classes>
    </chunk>
    <partition>
      <plan partitions="2" threads="2">
        <properties partition="0"><property name="first" value="0"/></properties>
        <properties partition="1"><property name="first" value="500"/></properties>
      </plan>
      <collector ref="totalCollector"/>
      <analyzer ref="totalAnalyzer"/>
      <reducer ref="totalReducer"/>
    </partition>
    <fail on="UNBALANCED" exit-status="REFUSED"/>
  </step>
  <split id="reports" next="review">
    <flow id="tax">
      <step id="tax.report"><batchlet ref="#{jobParameters['report']}?:plainReport;"/></step>
    </flow>
    <flow id="branches">
      <step id="branch_report">
        <batchlet ref="plainReport"/>
        <partition><mapper ref="branchMapper"/></partition>
      </step>
    </flow>
  </split>
  <decision id="review" ref="reviewer">
    <properties><property name="tolerance" value="5"/></properties>
    <stop on="HOLD*" exit-status="HELD" restart="wrap-up"/>
    <end on="NOTHING"/>
    <next on="*" to="#{jobProperties['last']}"/>
  </decision>
  <step id="wrap-up"><batchlet ref="auditTrail"/></step>
</job>
