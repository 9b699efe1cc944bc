<?xml version="1.0" encoding="UTF-8"?>
<!-- The XML twin of the `orders` program's job of this name. -->
<job id="orders-to-csv" xmlns="https://jakarta.ee/xml/ns/jakartaee" version="2.0">
  <step id="convert">
    <chunk item-count="#{jobParameters['chunk']}?:1000;" skip-limit="#{jobParameters['skip_limit']}?:0;">
      <reader ref="orderReader">
        <properties>
          <property name="path" value="#{jobParameters['input']}"/>
          <property name="encoding" value="#{jobParameters['encoding']}"/>
        </properties>
      </reader>
      <processor ref="addTax"/>
      <writer ref="invoiceWriter">
        <properties>
          <property name="path" value="#{jobParameters['output']}"/>
          <property name="columns" value="id,customer,email,country,amount_cents,created_at,note,tax_cents"/>
        </properties>
      </writer>
      <skippable-exception-classes>
        <include class="com.example.BadRecordException"/>
      </skippable-exception-classes>
    </chunk>
  </step>
</job>
