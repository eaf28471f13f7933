time_zone: UTC
sources: {crm: The CRM., app: The app., till: The tills.}
entities:
  member:
    attributes:
      name: {type: text}
      phone: {type: text, index: true}
      mail: {type: text}
      since: {type: date}
      friends: {type: list, to: member}
    match:
      rules: [{name: phone, same: [phone]}]
movements:
  payment:
    kinds: {paid: {}}
    attributes:
      member: {type: reference, to: member}
      holder: {type: text}
      amount: {type: money}
feeds:
  crm:
    source: crm
    entity: member
    files: crm_{date}*.csv
    format: {delimited: {}}
    key: {field: card, tokenise: key}
    map:
      name: name
      since: since
      phone: {field: tel, tokenise: code}
      friends: {field: friends, split: ;, tokenise: key}
  app:
    source: app
    entity: member
    files: app_{date}*.json
    format: {json: {partial: true}}
    key: {field: login, tokenise: key}
    map:
      name: name
      phone: {field: phone, tokenise: code}
  till:
    source: till
    movement: payment
    files: till_{date}*.csv
    format: {delimited: {}}
    key: slip
    date: day
    kind: {value: paid}
    map:
      member: {field: card, source: crm, tokenise: key}
      holder: {field: holder, tokenise: text}
      amount: amount
policies:
  - {name: administrators, subject: {role: [admin]}, allow: [read, load, report, steward, operate]}
  - {name: senders, subject: {role: [sender]}, allow: [read, load]}
