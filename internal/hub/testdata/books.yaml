# The least that the write-off report needs, with every option of it: plants' costs, a journal and the ERP's figures.
time_zone: UTC
sources: {erp: The ERP., host: The mainframe.}

entities:
  route:
    attributes:
      bottler: {type: text, dated: true}
      branch: {type: text, dated: true}
    scope: {bottler: bottler, branch: branch}
  product:
    attributes:
      name: {type: text}
      cost: {type: money, dated: true}
  plant_cost:
    attributes:
      branch: {type: text, dated: true}
      product: {type: reference, to: product, dated: true}
      cost: {type: money, dated: true}
  machine:
    attributes:
      serial: {type: text, dated: true}
      route: {type: reference, to: route, dated: true}
    match:
      rules: [{name: serial, same: [serial]}]

movements:
  stock:
    kinds: {sale: {}, expired: {writeoff: loss}, gain: {writeoff: gain}, reversal: {writeoff: reversal}}
    attributes:
      machine: {type: reference, to: machine}
      product: {type: reference, to: product}
      route: {type: reference, to: route}
      quantity: {type: number}
      reverses: {type: reference, to: stock}
      twin: {type: reference, to: stock}
      posted_amount: {type: money}
    required: [quantity]
  balance:
    kinds: {balance: {}}
    attributes:
      bottler: {type: text}
      account: {type: text}
      cost_centre: {type: text}
      amount: {type: money}
    required: [bottler, account, amount]

writeoff:
  currency: JPY
  stock: stock
  plant_costs: plant_cost
  balances: balance
  journal:
    posted_by: [erp]
    accounts:
      expired: {debit: loss, credit: stock}
      gain: {debit: loss, credit: stock}
      reversal: {debit: other, credit: stock}
    cost_centres: {a: A, b: B}
    other_cost_centre: Z

feeds:
  routes:
    {source: erp, entity: route, files: "routes_{date}.csv", format: &csv {delimited: {}}, key: id, dated_from: from, map: {bottler: bottler, branch: branch}}
  costs:
    {source: erp, entity: product, files: "costs_{date}.csv", format: *csv, key: id, dated_from: from, map: {cost: cost}}
  plants:
    source: erp
    entity: plant_cost
    files: plants_{date}.csv
    format: *csv
    key: {field: [product, branch], join: /}
    dated_from: from
    map: {product: product, branch: branch, cost: cost}
  machines:
    {source: erp, entity: machine, files: "machines_{date}.csv", format: *csv, key: id, dated_from: from, map: {serial: serial, route: route}}
  slips:
    source: host
    movement: stock
    files: slips_{date}.csv
    format: *csv
    key: id
    date: date
    kind: kind
    map:
      machine: {field: machine, source: erp}
      product: {field: product, source: erp}
      route: {field: route, source: erp}
      quantity: quantity
      reverses: reverses
  erp:
    source: erp
    movement: stock
    files: erp_{date}.csv
    format: *csv
    key: id
    date: date
    kind: kind
    map: {machine: machine, product: product, route: route, quantity: quantity, reverses: reverses, twin: {field: twin, source: host}, posted_amount: posted}
  balances:
    source: erp
    movement: balance
    files: balances_{date}.csv
    format: *csv
    key: {field: [date, bottler, account, centre], join: /}
    date: date
    kind: {value: balance}
    map: {bottler: bottler, account: account, cost_centre: centre, amount: amount}
