# The hub of docs/tutorial.md. Its customers are made up.
time_zone: Europe/Berlin

sources:
  sap: The ERP.
  crm: The sales team's spreadsheet.

entities:
  customer:
    attributes:
      name: {type: text, search: true}
      city: {type: text}
      postcode: {type: text}
      vat_id: {type: text}
      phone: {type: text}
      credit_limit: {type: money, tags: [finance]}
    match:
      one_per_source: [sap]
      values:
        vat_id: {as: [code]}
        name: {as: [text]}
      rules:
        - {name: VAT ID, same: [vat_id]}
        - {name: name and postcode, same: [name, postcode]}
      never: [{differ: vat_id}]
    survivorship:
      sources: [sap, crm]
      rules: [{attributes: [phone], sources: [crm, sap]}]

feeds:
  sap_customers:
    source: sap
    entity: customer
    files: DEBMAS_{date}*.xml
    format: {idoc: {type: DEBMAS}}
    key: E1KNA1M.KUNNR
    retire_when: [{field: E1KNA1M.LOEVM, is: X}]
    map:
      name: E1KNA1M.NAME1
      city: E1KNA1M.ORT01
      postcode: E1KNA1M.PSTLZ
      vat_id: E1KNA1M.STCEG
      phone: E1KNA1M.TELF1
  crm_accounts:
    source: crm
    entity: customer
    files: accounts_{date}*.xlsx
    format: {xlsx: {}}
    snapshot: true
    key: Account ID
    map:
      name: Company
      city: City
      postcode: {field: Postcode, pad: [5]}
      vat_id: VAT ID
      phone: Phone
      credit_limit: Credit limit

policies:
  - {name: administrators, subject: {role: [admin]}, allow: [read, load, steward, operate]}
  - {name: sales see no limits, subject: {role: [sales]}, allow: [read], except_tags: [finance]}
