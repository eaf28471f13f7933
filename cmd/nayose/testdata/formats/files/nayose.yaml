# A hub that every release can run. All its data is made up.
time_zone: Asia/Tokyo
sources: {erp: The ERP., field: The field service.}
entities:
  route:
    attributes: {name: {type: text}, bottler: {type: text}, branch: {type: text}}
    scope: {bottler: bottler, branch: branch}
  product:
    attributes:
      name: {type: text, search: true}
      jan: {type: text, index: true}
      units_per_case: {type: number, scale: 0, dated: true}
      cost: {type: money, dated: true, tags: [finance]}
    match: {rules: [{name: JAN, same: [jan]}]}
    survivorship: {sources: [erp, field]}
  machine:
    attributes: {site: {type: text}, route: {type: reference, to: route, dated: true}}
    scope: {follows: route}
movements:
  stock:
    kinds: {sale: {}, expired: {writeoff: loss}}
    attributes:
      machine: {type: reference, to: machine}
      product: {type: reference, to: product}
      route: {type: reference, to: route}
      quantity: {type: number, scale: 3}
    required: [product, quantity]
writeoff: {currency: JPY, decimals: 0, stock: stock}
feeds:
  routes: {source: erp, entity: route, files: "routes_{date}.csv", format: {delimited: {}}, key: id, map: {name: name, bottler: bottler, branch: branch}}
  products: {source: erp, entity: product, files: "products_{date}.csv", format: {delimited: {}}, key: id, map: {name: name, jan: jan, cost: cost}}
  labels: {source: field, entity: product, files: "labels_{date}.csv", format: {delimited: {}}, key: id, map: {name: name, jan: jan}}
  machines: {source: erp, entity: machine, files: "machines_{date}.csv", format: {delimited: {}}, key: id, map: {site: site, route: route}}
  moves:
    source: erp
    movement: stock
    files: moves_{date}.csv
    format: {delimited: {}}
    key: id
    date: date
    kind: kind
    map: {machine: machine, product: product, quantity: quantity}
policies:
  - {name: administrators, subject: {role: [admin]}, allow: [read, load, report, operate, raw]}
  - {name: the ERP's people, subject: {role: [erp]}, allow: [read, report], sources: [erp]}
