time_zone: Asia/Tokyo
sources: {erp: The ERP., crm: The CRM.}
entities:
  depot:
    attributes: {name: {type: text}}
  customer:
    attributes:
      name: {type: text}
      tax_id: {type: text}
      owner: {type: text}
      depot: {type: reference, to: depot}
      segment: {type: text, dated: true}
      credit: {type: money, tags: [finance]}
      labels: {type: list}
    scope: {bottler: owner}
    match:
      rules: [{name: tax ID, same: [tax_id]}]
    survivorship: {sources: [erp, crm]}
feeds:
  depots: {source: erp, entity: depot, files: "depots_{date}.csv", format: {delimited: {}}, key: id, map: {name: name}}
  erp:
    source: erp
    entity: customer
    files: erp_{date}.csv
    format: {delimited: {}}
    key: id
    hold_above: 100
    retire_when: [{field: name, is: gone}]
    map: {name: name, tax_id: tax, owner: owner, depot: {field: depot, source: erp}, segment: segment, credit: credit}
  crm:
    source: crm
    entity: customer
    files: crm_{date}.csv
    format: {delimited: {}}
    key: id
    hold_above: 100
    map: {name: name, tax_id: tax, labels: {field: labels, split: ;}}
policies:
  - {name: admins, subject: {role: [admin]}, allow: [read, operate]}
  - {name: partners, subject: {role: [partner]}, allow: [read], sources: [erp], except_tags: [finance], narrow_by: [bottler]}
