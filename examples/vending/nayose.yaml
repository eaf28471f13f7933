# yaml-language-server: $schema=../../docs/nayose.schema.json
#
# A vending operator halfway from a mainframe to SAP. Three systems number the same machines, products and routes
# differently, and stock is written off in two of them. docs/configuration.md explains every setting.

time_zone: Asia/Tokyo

sources:
  sap: The new ERP.
  host: The mainframe that SAP is replacing.
  field: Spreadsheets that the field service types.
  cashless: The machines' card readers.
  processor: The payment processor, whose daily file is final.

# ---------------------------------------------------------------------------------------------------------------------
# What there is: each entity's attributes, which records are the same thing, and whose values win.

entities:
  route:
    description: A filler's round of machines.
    attributes:
      name: {type: text, index: true, search: true}
      branch: {type: text, dated: true, search: true}
      bottler: {type: text, dated: true}
      number: {type: number, scale: 0, index: true, description: Its number within the branch.}
    scope: {bottler: bottler, branch: branch}
    match:
      rules:
        - {name: branch and number, same: [branch, number]}
    survivorship:
      sources: [sap, host, field]
      rules:
        - {attributes: [branch, bottler], together: true}

  product:
    description: One drink in one size, sold hot or cold.
    attributes:
      name: {type: text, index: true, search: true}
      jan: {type: text, index: true, search: true, description: Its barcode.}
      volume_ml: {type: number, scale: 1, index: true}
      temperature: {type: text, description: cold or hot.}
      units_per_case: {type: number, scale: 0, dated: true}
      shelf_life_days: {type: number, scale: 0}
      cost: {type: money, dated: true, tags: [finance], description: Yen for cost_per units.}
      cost_per: {type: number, scale: 0, dated: true, tags: [finance]}
    match:
      values:
        jan: {as: [key]}
        # The mainframe has half-width kana, no small kana and a hyphen for the long vowel.
        name: {as: [kana]}
      rules:
        - {name: JAN, same: [jan]}
        - {name: name and size, same: [name, volume_ml, temperature]}
      never:
        - {differ: jan}
    survivorship:
      sources: [sap, host, field]
      rules:
        # People's spelling reads better than the mainframe's.
        - {attributes: [name], sources: [sap, field, host]}
        # SAP's standard cost or, on days when it has none, the mainframe's.
        - {attributes: [cost, cost_per], together: true}
    stake: cost
    quality:
      - {attribute: jan, required: true, jan: true}
      - {attribute: volume_ml, min: 50, max: 2000}

  machine:
    description: One physical vending machine.
    title: site
    attributes:
      serial: {type: text, index: true, search: true}
      maker: {type: text, index: true}
      model: {type: text, index: true}
      site: {type: text, search: true, description: The name of the place where it stands.}
      address: {type: text, search: true}
      spot: {type: text, description: Where in the site it stands.}
      location: {type: coordinates, index: true}
      installed: {type: date, index: true}
      route: {type: reference, to: route, dated: true}
      host_number: {type: text, description: "The mainframe's number, which SAP holds where someone entered it."}
      acquisition_cost: {type: money, index: true, tags: [finance]}
      commission: {type: number, scale: 1, tags: [finance], description: "The site owner's share, in percent."}
      contact_phone: {type: text, tags: [personal]}
      lineup: {type: list, to: product, dated: true, description: The products that it offers.}
      owner: {type: text, dated: true, description: The partner on whose site it stands.}
      premises: {type: text, dated: true, description: "The site, as its contract names it."}
      area: {type: text, dated: true}
      site_kind: {type: text, dated: true, description: "workplace, public or outdoor."}
    scope: {follows: route}
    match:
      one_per_source: [sap, host] # The field service may enter a machine twice.
      values:
        serial: {as: [serial]} # Any case or punctuation, O for zero; placeholders such as UNKNOWN are no value.
        serial_digits: {from: serial, as: [serial, sorted]} # Equal even when two digits are swapped.
        model: {as: [code]}
        address: {as: [address]}
        spot: {as: [spot]}
        host_number: {as: [key]}
      rules:
        - {name: host number, same: [host_number]}
        - {name: serial at one address, same: [serial_digits, model, address]}
        - {name: spot, same: [address, spot, model]}
        # The mainframe keeps the old address of a machine that moved. This rule comes last, and looks at the date,
        # because a mistyped serial can be a stranger's.
        - {name: serial, same: [serial, model], unless_differ: [installed]}
      never:
        - {differ: model} # A replacement stands in its predecessor's spot.
        - {differ: serial_digits} # Neighbours' serials differ in the last digit.
        - {differ: spot, when_same: [address]} # Neighbours never share a spot.
    survivorship:
      sources: [sap, host, field]
      rules:
        - {attributes: [serial, model, installed], by: frequent}
        # One place comes from one record, so that a new address never meets an old spot.
        - {attributes: [address, site, spot], together: true, sources: [sap, field, host]}
        - {attributes: [contact_phone], by: newest}
        - {attributes: [owner, premises, area, site_kind], together: true}
    stake: acquisition_cost
    quality:
      - {attribute: serial, required: true, pattern: '[A-Z]{2}-?\d{7}'}
      - {attribute: installed, required: true, min: 1990-01-01}
      - {attribute: address, required: true}

# ---------------------------------------------------------------------------------------------------------------------
# What happens: movements keep their source's keys, and meet the crosswalk when they are read.

movements:
  stock:
    description: Drinks that are sold, moved or written off.
    kinds:
      sale: {}
      transfer: {}
      expired: {writeoff: loss, label: {en: Expired, ja: 賞味期限切れ}}
      damaged: {writeoff: loss, label: {en: Damaged, ja: 破損}}
      count_loss: {writeoff: loss, label: {en: Count loss, ja: 棚卸差損}}
      count_gain: {writeoff: gain, label: {en: Count gain, ja: 棚卸差益}}
      # A reversal takes its reason from the line that it names, or else from "of".
      expired_reversal: {writeoff: reversal, of: expired}
      damaged_reversal: {writeoff: reversal, of: damaged}
      reversal: {writeoff: reversal, label: {en: Reversal of an unknown line, ja: 取消（元伝票不明）}}
    attributes:
      machine: {type: reference, to: machine}
      product: {type: reference, to: product}
      route: {type: reference, to: route}
      quantity: {type: number}
      in_cases: {type: flag, description: The quantity counts cases rather than units.}
      sales_amount: {type: money, tags: [finance]}
      reverses: {type: reference, to: stock}
      twin: {type: reference, to: stock, description: Another source's line for the same event. This one counts.}
      note: {type: text}
    required: [quantity, in_cases]

  reading:
    description: What a machine holds of a product when its filler leaves.
    kinds:
      counted: {}
    attributes:
      machine: {type: reference, to: machine}
      product: {type: reference, to: product}
      quantity: {type: number, scale: 0}
      capacity: {type: number, scale: 0, description: The units that its column takes.}
      best_before: {type: date, description: That of the oldest unit.}
    required: [machine, product, quantity]

  scrap:
    description: Machines taken off the books.
    kinds:
      scrapped: {writeoff: scrapping}
    attributes:
      machine: {type: reference, to: machine}
      cost: {type: money, tags: [finance]}
      depreciation: {type: money, tags: [finance]}
      proceeds: {type: money, tags: [finance]}
    required: [cost, depreciation]

  payment:
    description: Cashless payments. A refund has its payment's transaction and a negative amount.
    kinds:
      sale: {}
      refund: {}
    attributes:
      transaction: {type: text}
      machine: {type: reference, to: machine}
      product: {type: reference, to: product}
      time: {type: time}
      amount: {type: money, scale: 0, tags: [finance]}
      brand: {type: text}
      card: {type: text, tags: [personal], description: The processor's token for the card.}
      age_band: {type: text, tags: [personal]}
      sex: {type: text, tags: [personal]}
    required: [transaction, amount]

writeoff:
  currency: JPY
  decimals: 0
  stock: stock
  scrap: scrap
  first_month: 4
  # Each close makes a journal of what SAP has not posted itself: the mainframe's lines.
  journal:
    posted_by: [sap]
    accounts:
      expired: {debit: "651100", credit: &stock_account "131000"}
      damaged: {debit: "651200", credit: *stock_account}
      count_loss: {debit: "652000", credit: *stock_account}
      count_gain: {debit: "652000", credit: *stock_account}
      reversal: {debit: "651900", credit: *stock_account}
      scrapped: {debit: "781000", credit: "165000"}
    cost_centres: {品川: C110, 多摩: C210, 横浜: C310, 大宮: C410, 船橋: C510, 静岡: C610, 仙台: C710, 郡山: C810, 盛岡: C910}
    other_cost_centre: C999
    companies: {east: "1000", north: "2000", "-": "9000"}

# ---------------------------------------------------------------------------------------------------------------------
# The sources' codes. A code that is missing here quarantines its row until it is added and applied.

value_maps:
  branch_of_office: {101: 品川, 108: 多摩, 115: 横浜, 122: 大宮, 129: 船橋, 136: 静岡, 143: 仙台, 150: 郡山, 157: 盛岡}
  branch_of_plant: {P110: 品川, P210: 多摩, P310: 横浜, P410: 大宮, P510: 船橋, P610: 静岡, P710: 仙台, P810: 郡山, P910: 盛岡}
  bottler_of_branch: {品川: east, 多摩: east, 横浜: east, 大宮: east, 船橋: east, 静岡: east, 仙台: north, 郡山: north, 盛岡: north}
  host_makers: {1: 北斗電機, 2: 東洋冷機, 3: サンライズベンダー}
  temperatures: {C: cold, H: hot, "01": cold, "02": hot, コールド: cold, ホット: hot}
  millilitres: {MLT: 1, LTR: 1000, ml: 1, L: 1000, "": 1}
  is_case: {1: false, 2: true, PCE: false, CS: true}
  hht_kinds: {10: sale, 20: transfer, 31: expired, 32: damaged, 33: count_loss, 34: count_gain, 39: reversal}
  site_kinds: {workplace: workplace, public: public, outdoor: outdoor} # A slip would otherwise make a group of its own.
  settlement_kinds: {SALE: sale, REFUND: refund}
  mseg_kinds: # Movement type, and reason where it matters.
    311: transfer
    551/0001: expired
    551/0002: damaged
    552/0001: expired_reversal
    552/0002: damaged_reversal
    701: count_gain
    702: count_loss

# ---------------------------------------------------------------------------------------------------------------------
# What arrives. A file's name picks its feed and gives its date.

feeds:
  host_routes:
    source: host
    entity: route
    files: RTEMST_{date}*.dat
    format: {copybook: {layout: layouts/routes.cpy, encoding: IBM930}}
    control: &host_control {extension: .ctrl, line: "{count}|{date}"}
    snapshot: true
    key: {field: [RT-OFFICE, RT-NO]}
    map:
      name: RT-NAME
      branch: {field: RT-OFFICE, through: branch_of_office}
      bottler: {field: RT-OFFICE, through: [branch_of_office, bottler_of_branch]}
      number: RT-NO

  host_products:
    source: host
    entity: product
    files: PRDMST_{date}*.dat
    format: {copybook: {layout: layouts/products.cpy, encoding: IBM930}}
    control: *host_control
    snapshot: true
    # The mainframe reuses codes: each names one product for a period.
    key: PR-CODE
    valid_from: PR-FROM
    valid_to: PR-TO
    map:
      name: PR-KANA
      jan: PR-JAN
      volume_ml: PR-VOLUME-ML
      temperature: {field: PR-TEMP, through: temperatures}
      units_per_case: PR-PER-CASE
      cost: PR-COST
      cost_per: {value: 1}

  host_machines:
    source: host
    entity: machine
    files: VMMST_{date}*.dat
    format: {copybook: {layout: layouts/machines.cpy, encoding: IBM930}}
    control: *host_control
    snapshot: true
    key: VM-NO
    map:
      serial: {field: VM-SERIAL, blank: &no_serial ["-", －, "0000000", UNKNOWN, ＵＮＫＮＯＷＮ]}
      maker: {field: VM-MAKER, through: host_makers}
      model: VM-MODEL
      site: VM-SITE
      address: VM-ADDRESS
      spot: VM-SPOT
      installed: VM-INSTALLED
      route: {field: [VM-OFFICE, VM-ROUTE-NO]}
      host_number: VM-NO
      commission: VM-COMMISSION

  host_movements:
    description: A day's lines from the fillers' hand-held terminals.
    source: host
    movement: stock
    files: HHT_{date}*.dat
    format:
      fixed_width:
        encoding: CP932
        fields:
          - {name: slip, width: 12}
          - {name: date, width: 8}
          - {name: route, width: 6}
          - {name: machine, width: 8}
          - {name: product, width: 5}
          - {name: kind, width: 2}
          - {name: count, width: 5}
          - {name: unit, width: 1}
          - {name: sales_amount, width: 7}
          - {name: cancelled_slip, width: 12}
          - {name: note, width: 20}
    control: *host_control
    reissue_replaces: true
    key: slip
    date: date
    kind: {field: kind, through: hht_kinds}
    map:
      machine: machine
      product: product
      route: route
      quantity: count
      in_cases: {field: unit, through: is_case}
      sales_amount: sales_amount
      reverses: cancelled_slip
      note: note

  host_readings:
    description: The stock that the fillers count at each visit.
    source: host
    movement: reading
    files: COLUMNS_{date}*.csv
    format: {delimited: {}}
    gates: {volume: {min: 0, max: 0}} # Few machines are visited on a day of rest.
    reissue_replaces: true
    key: LINE
    date: DATE
    kind: {value: counted}
    map:
      machine: MACHINE
      product: PRODUCT
      quantity: STOCK
      capacity: CAPACITY
      best_before: BEST_BEFORE

  sap_routes:
    source: sap
    entity: route
    files: ROUTES_{date}*.csv
    format: {delimited: {}}
    key: ROUTE
    map:
      name: BEZEI
      branch: {field: WERKS, through: branch_of_plant}
      bottler: {field: WERKS, through: [branch_of_plant, bottler_of_branch]}
      number: SEQNO

  sap_products:
    description: MATMAS IDocs, whole as XML and as deltas in flat files.
    source: sap
    entity: product
    files: ["MATMAS_{date}*.xml", "MATMAS_{date}*.txt"]
    format: {idoc: {type: MATMAS}}
    port: &production {sender: PRDCLNT100, client: "100", receiver: MDMHUB} # SAP may also push them.
    key: E1MARAM.MATNR
    retire_when: [{field: E1MARAM.LVORM, is: X}]
    map:
      name: E1MAKTM[J].MAKTX
      jan: E1MARAM.EAN11
      volume_ml: {field: E1MARAM.VOLUM, times: {field: E1MARAM.VOLEH, through: millilitres}}
      temperature: {field: E1MARAM.TEMPB, through: temperatures}
      units_per_case: {field: "E1MARMM[CS].UMREZ", per: {field: "E1MARMM[CS].UMREN", default: 1}}
      shelf_life_days: E1MARAM.MHDHB

  sap_costs:
    description: Standard costs, each holding until the material's next.
    source: sap
    entity: product
    files: COSTS_{date}*.csv
    format: {delimited: {}}
    reissue_replaces: true
    key: {field: MATNR, pad: [18]}
    dated_from: DATAB
    require: [{field: WAERS, is: JPY}]
    map:
      cost: STPRS
      cost_per: PEINH

  sap_machines:
    source: sap
    entity: machine
    files: ZVMMAS_{date}*.xml
    format: {idoc: {type: ZVMMAS}}
    port: *production
    key: Z1VMHDR.EQUNR
    map:
      serial: {field: Z1VMHDR.SERGE, blank: *no_serial}
      maker: Z1VMHDR.HERST
      model: Z1VMHDR.TYPBZ
      installed: Z1VMHDR.INBDT
      host_number: {field: Z1VMHDR.INVNR, pad: [8]}
      acquisition_cost: Z1VMHDR.ANSWT
      site: Z1VMLOC.NAME1
      address: Z1VMLOC.ADDRESS
      spot: Z1VMLOC.SPOT
      location: {field: [Z1VMLOC.LAT, Z1VMLOC.LON]}
      route: Z1VMLOC.ROUTE

  sap_machine_records:
    description: Machines one at a time, as SAP PUTs them. The fields are the attributes.
    source: sap
    entity: machine
    files: ZVMMAS_{date}*.jsonl
    format: {json: {partial: true}} # A field that is left out keeps its value, and null clears it.
    decimal_mark: "."
    key: {field: key, pad: [18]}
    retire_when: [{field: retired, is: "true"}]
    map:
      serial: {field: serial, blank: *no_serial}
      maker: maker
      model: model
      installed: installed
      host_number: {field: host_number, pad: [8]}
      acquisition_cost: acquisition_cost
      site: site
      address: address
      spot: spot
      location: location
      route: route

  sap_movements:
    description: Goods movements. Extracts may overlap; a line counts once.
    source: sap
    movement: stock
    files: MSEG_{date}*.tsv
    format: {delimited: {}}
    # SAP writes 24 as 24.000 or 24,000, by its user's settings. With no decimal_mark, the second is never read as 24000.
    key: {field: [MJAHR, MBLNR, ZEILE], pad: [4, 10, 4], join: "-"}
    date: BUDAT
    kind: {field: [BWART, GRUND], join: /, through: mseg_kinds}
    map:
      machine: {field: EQUNR, pad: [18]}
      product: {field: MATNR, pad: [18]}
      route: ROUTE
      quantity: MENGE
      in_cases: {field: MEINS, through: is_case}
      reverses: {field: [SJAHR, SMBLN, SMBLP], pad: [4, 10, 4], join: "-"}
      twin: {field: XBLNR, source: host}

  sap_scrapped:
    source: sap
    movement: scrap
    files: RETIRE_{date}*.csv
    # The last column is money, which would be misread if the file were cut off inside it.
    format: {delimited: {ends_with_newline: true}}
    reissue_replaces: true
    key: {field: EQUNR, pad: [18]}
    date: BZDAT
    kind: {value: scrapped}
    map:
      machine: {field: EQUNR, pad: [18]}
      cost: ANSWT
      depreciation: {field: NAFAV, times: {value: -1}} # SAP writes it as a negative.
      proceeds: ERLBT

  field_routes:
    source: field
    entity: route
    files: routes_{date}*.csv
    format: &typed_in_excel {delimited: {encoding: CP932}}
    key: ルートID
    map:
      branch: {field: 営業所, trim_suffix: 営業所}
      bottler: {field: 営業所, trim_suffix: 営業所, through: bottler_of_branch}
      number: ルート番号

  field_products:
    source: field
    entity: product
    files: products_{date}*.csv
    format: *typed_in_excel
    decimal_mark: "."
    key: 商品ID
    map:
      name: 商品名
      jan: {field: JAN, pad: [8]}
      volume_ml: {field: 容量, units: millilitres}
      temperature: {field: 温度帯, through: temperatures}

  field_machines:
    source: field
    entity: machine
    files: machines_{date}*.csv
    format: *typed_in_excel
    key: 管理番号
    map:
      serial: {field: 製造番号, blank: *no_serial}
      maker: メーカー
      model: 型式
      site: 設置先名
      address: 住所
      spot: 設置場所
      installed: 設置日
      location: {field: [緯度, 経度]}
      route: ルートID
      contact_phone: 担当者電話

  field_lineups:
    description: Each machine's products, from a day until its next row.
    source: field
    entity: machine
    files: lineups_{date}*.csv
    format: *typed_in_excel
    reissue_replaces: true
    key: 管理番号
    dated_from: 開始日
    map:
      lineup: {field: 商品ID, split: ;}

  field_contracts:
    description: Whose site each machine stands on, from a day until its next row.
    source: field
    entity: machine
    files: contracts_{date}*.csv
    format: *typed_in_excel
    reissue_replaces: true
    key: 管理番号
    dated_from: 開始日
    map:
      owner: オーナーID
      premises: 契約先名
      area: 地域
      site_kind: {field: 業態, through: site_kinds}

  cashless_payments:
    description: Payments as the card readers POST them, one or many at a time. An event that is sent again counts once.
    source: cashless
    movement: payment
    files: ["PAYMENTS_{date}*.jsonl", "PAYMENTS*.jsonl"]
    format: {json: {}}
    gates: {volume: {min: 0, max: 0}} # A delivery may be of any size.
    key: event
    repeats_within: 2 # Its IDs are random, so they are compared only with those of the days around.
    date: time
    kind: type
    map:
      transaction: transaction
      machine: {field: machine, source: host}
      product: {field: product, source: host}
      time: time
      amount: amount
      brand: brand

  processor_settlement:
    description: The day's settled payments. Those after 23:55 are in the next day's file.
    source: processor
    movement: payment
    files: SETTLEMENT_{date}*.csv
    format: {delimited: {}}
    control: *host_control
    replaces: {name: [date], supplements: ["*_supp*"]} # A second file of the day replaces the first.
    key: record_id
    repeats_within: 2
    date: transaction_date
    kind: {field: type, through: settlement_kinds}
    require: [{field: currency, is: JPY}]
    map:
      transaction: transaction_id
      machine: {field: terminal_id, source: host}
      product: {field: item_code, source: host}
      time: transacted_at
      amount: amount
      brand: brand
      card: card_token
      age_band: age_band
      sex: sex

# ---------------------------------------------------------------------------------------------------------------------
# What must agree: each payment that a card reader reported, with what the processor settled.

reconciliations:
  cashless:
    live: cashless_payments
    final: processor_settlement
    key: [transaction]
    amount: amount
    machine: machine
    compare: [product, time, brand]
    tolerance: {time: 5s} # The two clocks differ a little.
    reversals: [refund]
    grace_hours: 48

# ---------------------------------------------------------------------------------------------------------------------
# What the owners of sites see: their own payments, beside those of sites of the same kind in the same area.

indicators:
  feeds: [cashless_payments, processor_settlement]
  sales: [sale]
  refunds: [refund]
  amount: amount
  currency: JPY
  time: time
  card: card
  bands:
    age_band: [10-19, 20-29, 30-39, 40-49, 50-59, 60-99]
    sex: [F, M]
  product: product
  product_name: [name, volume_ml, temperature]
  machine: machine
  partner: owner
  site: premises
  group_by: [area, site_kind]

# ---------------------------------------------------------------------------------------------------------------------
# What to refill: each night's forecast, and each route's visits and load.

refill:
  schedule: "0 4 * * *"
  sales: {feeds: [host_movements], kinds: [sale]}
  refills: {feeds: [host_movements], kinds: [transfer]}
  readings: {feeds: [host_readings], kinds: [counted]}
  attributes:
    season: temperature
    peers: [volume_ml]
    machine_details: [spot]
    product_details: [volume_ml, temperature]
  visits: 20
  truck_cases: 200
  holidays: [
    2026-01-01, 2026-01-12, 2026-02-11, 2026-02-23, 2026-03-20, 2026-04-29, 2026-05-03, 2026-05-04, 2026-05-05,
    2026-05-06, 2026-07-20, 2026-08-11, 2026-09-21, 2026-09-22, 2026-09-23, 2026-10-12, 2026-11-03, 2026-11-23,
    2027-01-01, 2027-01-11, 2027-02-11, 2027-02-23, 2027-03-21, 2027-03-22, 2027-04-29, 2027-05-03, 2027-05-04,
    2027-05-05, 2027-07-19, 2027-08-11, 2027-09-20, 2027-09-23, 2027-10-11, 2027-11-03, 2027-11-23,
  ]

# ---------------------------------------------------------------------------------------------------------------------
# What the console calls things. A name with no English label is shown as it is.

console:
  labels:
    sap: {en: SAP, ja: SAP}
    host: {en: Mainframe, ja: ホスト}
    field: {en: Field service, ja: 現場台帳}
    cashless: {en: Card readers, ja: 決済端末}
    processor: {ja: 決済代行}
    route: {ja: ルート}
    product: {ja: 商品}
    machine: {ja: 自販機}
    name: {ja: 名称}
    branch: {ja: 営業所}
    bottler: {ja: ボトラー}
    number: {ja: 番号}
    jan: {en: JAN, ja: JAN コード}
    volume_ml: {en: Volume (ml), ja: 容量（ml）}
    temperature: {ja: 温度帯}
    units_per_case: {ja: 入数}
    shelf_life_days: {en: Shelf life (days), ja: 賞味期間（日）}
    cost: {ja: 原価}
    cost_per: {en: Units for that cost, ja: 原価の単位数量}
    serial: {ja: 製造番号}
    serial_digits: {ja: 製造番号の数字}
    maker: {ja: メーカー}
    model: {ja: 型式}
    site: {ja: 設置先}
    address: {ja: 住所}
    spot: {ja: 設置場所}
    location: {ja: 緯度・経度}
    installed: {ja: 設置日}
    host_number: {en: Mainframe's number, ja: ホスト番号}
    acquisition_cost: {ja: 取得価額}
    commission: {en: Commission (%), ja: 手数料率（%）}
    contact_phone: {ja: 担当者電話}
    lineup: {en: Line-up, ja: 品揃え}
    quantity: {ja: 数量}
    amount: {ja: 金額}
    time: {ja: 日時}
    brand: {ja: 決済ブランド}
    owner: {ja: オーナー}
    premises: {ja: 契約先}
    area: {ja: 地域}
    site_kind: {en: Kind of site, ja: 業態}
    workplace: {en: Workplaces, ja: 職域}
    public: {en: Public buildings, ja: 公共・商業施設}
    outdoor: {en: Outdoors, ja: 屋外}
    age_band: {en: Age, ja: 年代}
    sex: {ja: 性別}
    F: {en: Female, ja: 女性}
    M: {en: Male, ja: 男性}

# ---------------------------------------------------------------------------------------------------------------------
# Who may do what. A token with a bottler or a branch is confined to it.

policies:
  - name: administrators
    subject: {role: [admin]}
    allow: [read, load, report, close, steward, operate, audit, raw, refill]
    narrow_by: [bottler, branch]

  - name: Prometheus reads metrics
    subject: {role: [monitor]}
    allow: [monitor]

  - name: staff read what is not sensitive
    subject: {role: [viewer, steward, finance, auditor, erp]}
    allow: [read]
    except_tags: [finance, personal]
    narrow_by: [bottler, branch]

  - name: staff see their routes' refill plans
    subject: {role: [viewer, steward, finance, auditor]}
    allow: [refill]
    narrow_by: [bottler, branch]

  - name: stewards decide, and see contacts
    subject: {role: [steward]}
    allow: [read, steward]
    except_tags: [finance]
    narrow_by: [bottler, branch]

  - name: finance sees money and reports
    subject: {role: [finance, auditor]}
    allow: [read, report]
    except_tags: [personal]
    narrow_by: [bottler, branch]

  - name: finance closes months, two people at a time
    subject: {role: [finance]}
    allow: [close]
    narrow_by: [bottler, branch] # A month is closed for a whole bottler, so a branch's token closes none.

  - name: auditors follow figures to their files
    subject: {role: [auditor]}
    allow: [audit, raw]
    narrow_by: [bottler, branch] # The log and the files speak of every bottler, so such a token gets neither.

  - name: partners see their own sites' indicators
    subject: {role: [partner]}
    allow: [indicators]
    own: [partner]

  - name: a system sends its own feeds
    subject: {role: [erp, terminal]}
    allow: [load]
    own: [source]
    narrow_by: [bottler, branch] # A file can hold any bottler's rows, so such a token sends none.
