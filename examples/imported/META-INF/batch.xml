<?xml version="1.0" encoding="UTF-8"?>
<batch-artifacts xmlns="https://jakarta.ee/xml/ns/jakartaee">
  <ref id="total" class="com.example.sales.AddUp"/>
</batch-artifacts>
