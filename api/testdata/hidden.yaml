# Hidden values outrank, outvote and travel with visible ones, so that one which is counted changes an answer. Only
# serials and JANs link records; scores reach the review queue but never link.
time_zone: UTC
sources: {host: Ranked first., sap: Ranked second., field: Ranked last.}
entities:
  route:
    attributes:
      name: {type: text, index: true, search: true}
      bottler: {type: text}
    scope: {bottler: bottler}
  product:
    attributes:
      name: {type: text, index: true, search: true}
      jan: {type: text}
      units_per_case: {type: number, scale: 0, dated: true}
      cost: {type: money, dated: true, index: true, tags: [finance]}
    match:
      rules: [{name: JAN, same: [jan]}]
      scored:
        prior: {across: -2, within: -2}
        link: 0.999
        review: 0.4
        blocks: [{same: [name]}, {same: [cost]}]
        fields: [{name: name, kind: code, weights: {same: 2}}, {name: cost, kind: number, weights: {same: 3}}]
    survivorship:
      sources: [host, sap, field]
      rules: [{attributes: [cost, units_per_case], together: true}]
  machine:
    attributes:
      site: {type: text, index: true, search: true}
      serial: {type: text}
      installed: {type: date, index: true}
      location: {type: coordinates, index: true}
      route: {type: reference, to: route, dated: true}
      lineup: {type: list, to: product, dated: true}
      acquisition_cost: {type: money, index: true, tags: [finance]}
      contact_phone: {type: text, index: true, search: true, tags: [personal]}
    scope: {follows: route}
    match:
      rules: [{name: serial, same: [serial]}]
      scored:
        prior: {across: -2, within: -2}
        link: 0.999
        review: 0.4
        blocks: [{same: [site]}]
        fields: [{name: site, kind: code, weights: {same: 3}}]
    survivorship:
      sources: [host, sap, field]
      rules: [{attributes: [contact_phone, site], together: true, by: newest}, {attributes: [installed], by: frequent}]
    stake: acquisition_cost
    quality:
      - {attribute: site, required: true}
      - {attribute: contact_phone, required: true}
      - {attribute: acquisition_cost, max: 150}
movements:
  stock:
    kinds: {expired: {writeoff: loss}}
    attributes:
      machine: {type: reference, to: machine}
      product: {type: reference, to: product}
      route: {type: reference, to: route}
      quantity: {type: number}
      in_cases: {type: flag}
      twin: {type: reference, to: stock}
    required: [quantity, in_cases]
writeoff: {currency: JPY, decimals: 0, stock: stock}
feeds:
  sap_routes: {source: sap, entity: route, files: "sap_routes_{date}.csv", format: {delimited: {}}, key: id, map: {name: name, bottler: bottler}}
  host_products: {source: host, entity: product, files: "host_products_{date}.csv", format: {delimited: {}}, key: id,
                  map: &product {name: name, jan: jan, units_per_case: units_per_case, cost: cost}}
  sap_products: {source: sap, entity: product, files: "sap_products_{date}.csv", format: {delimited: {}}, key: id, map: *product}
  host_machines: {source: host, entity: machine, files: "host_machines_{date}.csv", format: {delimited: {}}, key: id, hold_above: 100,
                  retire_when: &gone [{field: gone, is: x}],
                  map: &machine {site: site, serial: serial, installed: installed, location: {field: [latitude, longitude]},
                                 route: {field: route, source: sap}, lineup: {field: lineup, split: ;, source: sap},
                                 acquisition_cost: acquisition_cost, contact_phone: contact_phone}}
  sap_machines: {source: sap, entity: machine, files: "sap_machines_{date}.csv", format: {delimited: {}}, key: id, hold_above: 100,
                 retire_when: *gone, map: *machine}
  field_machines: {source: field, entity: machine, files: "field_machines_{date}.csv", format: {delimited: {}}, key: id, hold_above: 100,
                   retire_when: *gone, map: *machine}
  host_stock: {source: host, movement: stock, files: "host_stock_{date}.csv", format: {delimited: {}}, key: id, date: date, kind: {value: expired},
               map: &stock {machine: {field: machine, source: sap}, product: {field: product, source: sap}, route: {field: route, source: sap},
                            quantity: quantity, in_cases: in_cases, twin: {field: twin, source: sap}}}
  sap_stock: {source: sap, movement: stock, files: "sap_stock_{date}.csv", format: {delimited: {}}, key: id, date: date, kind: {value: expired}, map: *stock}
policies:
  - {name: administrators, subject: {role: [admin]}, allow: [read, load, report, steward, operate]}
  - {name: staff, subject: {role: [staff]}, allow: [read, report, steward], narrow_by: [bottler]}
  - {name: no host, subject: {source_denied: [host]}, deny: [read, report, steward], sources: [host]}
  - {name: no money, subject: {tag_denied: [finance]}, deny: [read], tags: [finance]}
  - {name: no contacts, subject: {tag_denied: [personal]}, deny: [read], tags: [personal]}
  - {name: clerks, subject: {role: [clerk]}, allow: [read, report, steward], except_tags: [finance]}
  - {name: clerks see their own money, subject: {role: [clerk]}, allow: [read], own: [bottler]}
