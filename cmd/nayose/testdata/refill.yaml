time_zone: UTC
sources: {old: The system that is being replaced., new: Its successor.}
entities:
  route:
    attributes: {name: {type: text}, truck_cases: {type: number}}
  drink:
    attributes: {name: {type: text}, units_per_case: {type: number}}
  machine:
    attributes: {serial: {type: text}, route: {type: reference, to: route}}
    match:
      rules: [{name: serial, same: [serial]}]
movements:
  line:
    kinds: {sold: {}, filled: {}, counted: {}, spoilt: {writeoff: loss}}
    attributes:
      machine: {type: reference, to: machine}
      drink: {type: reference, to: drink}
      quantity: {type: number}
      in_cases: {type: flag}
      capacity: {type: number}
feeds:
  routes: {source: new, entity: route, files: routes.csv, format: &csv {delimited: {}}, key: key, map: {name: name, truck_cases: truck}}
  drinks: {source: new, entity: drink, files: drinks.csv, format: *csv, key: key, map: {name: name, units_per_case: case}}
  old_machines: {source: old, entity: machine, files: old_machines.csv, format: *csv, key: key, map: {serial: serial}}
  new_machines: {source: new, entity: machine, files: new_machines.csv, format: *csv, key: key, map: {serial: serial, route: route}}
  old_lines: &lines
    source: old
    movement: line
    files: old_lines*.csv
    format: *csv
    key: id
    date: date
    kind: kind
    map: {machine: machine, drink: {field: drink, source: new}, quantity: quantity, in_cases: in_cases, capacity: capacity}
  new_lines: {<<: *lines, source: new, files: new_lines*.csv}
refill:
  sales: {feeds: [old_lines, new_lines], kinds: [sold]}
  refills: {feeds: [new_lines], kinds: [filled]}
  readings: {feeds: [new_lines], kinds: [counted]}
  attributes: {product: drink}
  truck_cases: 50
policies:
  - {name: administrators, subject: {role: [admin]}, allow: [read, operate, refill]}
