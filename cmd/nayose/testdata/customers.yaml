time_zone: UTC
sources: {erp: The ERP., crm: The CRM.}
entities:
  customer:
    attributes:
      name: {type: text}
      tax_id: {type: text}
      city: {type: text}
      segment: {type: text, dated: true}
      credit: {type: money}
      since: {type: date}
      tags: {type: list}
      active: {type: flag}
    match:
      one_per_source: [erp]
      values: {name: {as: [company]}}
      rules:
        - {name: tax ID, same: [tax_id]}
        - {name: name and city, same: [name, city]}
      never: [{differ: tax_id}]
    survivorship:
      sources: [erp, crm]
      rules:
        - {attributes: [city], by: newest}
        - {attributes: [tags], by: union}
    stake: credit
    quality:
      - {attribute: tax_id, required: true, pattern: 'T\d+'}
      - {attribute: credit, max: 5000}
value_maps:
  segments: {1: retail, 2: trade}
feeds:
  erp:
    source: erp
    entity: customer
    files: erp_{date}*.csv
    format: {delimited: {}}
    snapshot: true
    key: {field: id, pad: [4]}
    map: {name: name, tax_id: tax, city: city, credit: credit, segment: {field: segment, through: segments}}
  crm:
    source: crm
    entity: customer
    files: crm_{date}*.csv
    format: {delimited: {}}
    key: id
    retire_when: [{field: state, is: gone}]
    skip_when: [{field: state, is: test}]
    map: {name: name, tax_id: tax, city: city, tags: {field: tags, split: ;}}
