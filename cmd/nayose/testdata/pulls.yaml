time_zone: Asia/Tokyo
sources: {erp: The ERP., shop: The shop., till: The tills.}
entities:
  item:
    attributes:
      name: {type: text}
      cost: {type: money, scale: 2}
      since: {type: date}
feeds:
  items: &items
    source: erp
    entity: item
    files: items_{date}.csv
    format: {delimited: {}}
    key: id
    map: {name: name}
  counted:
    <<: *items
    source: shop
    files: counted_{date}.csv
    control: {extension: .ctrl, line: "{count}"}
  cards:
    <<: *items
    files: cards_{date}.csv
    key: {field: id, tokenise: key}
    source: till
  rows: &rows
    <<: *items
    files: rows_{date}.jsonl
    format: {json: {}}
    map: {name: name, cost: cost, since: since}
  all_rows:
    <<: *rows
    files: all_{date}.jsonl
    snapshot: true
  expected_rows:
    <<: *rows
    files: expected.jsonl
    expect: {schedule: "0 0 29 2 *"}
  messages:
    <<: *items
    files: messages_{date}.jsonl
    format: {kafka: {}}
policies:
  - {name: administrators, subject: {role: [admin]}, allow: [read, load, operate]}
  - {name: senders, subject: {role: [sender]}, allow: [load]}
  - {name: readers, subject: {role: [reader]}, allow: [read]}
