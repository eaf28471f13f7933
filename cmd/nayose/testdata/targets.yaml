# Three systems know the same machines and routes. Golden machines go back to the host and to a depot's planner.
time_zone: Asia/Tokyo
sources: {erp: The ERP., host: The mainframe., field: The field service., planner: It only receives.}

entities:
  route:
    attributes:
      name: {type: text}
    match: {rules: [{name: name, same: [name]}]}
  machine:
    attributes:
      serial: {type: text}
      site: {type: text}
      model: {type: text}
      phone: {type: text}
      kind: {type: text}
      route: {type: reference, to: route, dated: true}
      cost: {type: money}
      cost_per: {type: number, scale: 0}
    match:
      rules:
        - {name: serial, same: [serial]}
        - {name: phone, same: [phone]}
    survivorship:
      sources: [erp, host, field]
      rules:
        - {attributes: [site], sources: [host, erp, field]}
        - {attributes: [model], by: frequent}
        - {attributes: [phone], by: newest}
        - {attributes: [cost, cost_per], together: true, sources: [host, erp]}

value_maps:
  kinds: {C: cold, H: hot}

feeds:
  erp_routes: {source: erp, entity: route, files: "erp_routes_{date}.csv", format: {delimited: {}}, key: id, map: {name: name}}
  host_routes: {source: host, entity: route, files: "host_routes_{date}.csv", format: {delimited: {}}, key: id, map: {name: name}}
  erp:
    source: erp
    entity: machine
    files: erp_{date}.csv
    format: {delimited: {}}
    key: id
    retire_when: [{field: gone, is: X}]
    map: {serial: serial, site: site, model: model, phone: phone, kind: kind, route: route, cost: cost, cost_per: per}
  field:
    source: field
    entity: machine
    files: field_{date}.csv
    format: {delimited: {}}
    key: id
    map: {serial: serial, model: model, phone: phone}
  host:
    source: host
    entity: machine
    files: host_{date}*.csv
    format: {delimited: {encoding: CP932}}
    key: {field: NO, pad: [4]}
    retire_when: [{field: DEL, is: D}]
    map: {serial: SER, site: SITE, model: MODEL, phone: TEL, kind: {field: KIND, through: kinds}, route: ROUTE, cost: COST, cost_per: PER}

targets:
  host:
    feed: host
    subject: {role: [system]}
    discloses: true # The host's people read only the host.
    retire_with: [erp]
    file: host_{number}.csv
    line_end: lf
    control: {extension: .ctrl, line: "{count}"}
  planner:
    source: planner
    entity: machine
    subject: {role: [system]}
    without_key: id
    format: {fixed_width: {fields: [{name: id, width: 12}, {name: serial, width: 4}, {name: gone, width: 1}]}}
    fields: [{name: id, from: record.id}, {name: serial, from: serial}, {name: gone, retired: X}]
    file: planner_{number}.txt
    line_end: lf
    split: 2

policies:
  - {name: systems, subject: {role: [system]}, allow: [read]}
  - {name: administrators, subject: {role: [admin]}, allow: [read, operate]}
  - {name: the host's people, subject: {role: [host]}, allow: [read], sources: [host]}
  - {name: who also operate, subject: {role: [host]}, allow: [operate]}
