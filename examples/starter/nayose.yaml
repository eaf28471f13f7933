# A starting point: two systems that number the same machines differently. Change it to describe yours.
# Once a hub holds data, "nayose plan" shows the effect of a change and "nayose apply" puts it in force.
# "nayose feed suggest FILE --config nayose.yaml" drafts the feed for a file of your own.

# The zone in which business dates, and the dates in files' names, are read.
time_zone: Asia/Tokyo

# The systems that send data.
sources:
  erp: The ERP.
  field: Spreadsheets that the field service types.

# The kinds of thing that they describe. Each real one gets one golden record.
entities:
  machine:
    title: site
    attributes:
      serial: {type: text, index: true, search: true}
      model: {type: text, index: true}
      site: {type: text, search: true}
      cost: {type: money, tags: [finance]} # Policies can hide an attribute by its tag.
    # Which records are the same machine.
    match:
      values:
        serial: {as: [serial]} # Any case or punctuation, and O for zero.
      rules:
        - {name: serial and model, same: [serial, model]}
    # Whose value wins when they differ: the first source that has one.
    survivorship:
      sources: [erp, field]
      rules:
        - {attributes: [site], sources: [field, erp]} # Those who visit know where it stands.

# The kinds of delivery. A file's name picks its feed, and gives its date.
feeds:
  erp_machines:
    source: erp
    entity: machine
    files: erp_machines_{date}.csv
    format: {delimited: {}} # UTF-8. For Japanese Excel's CSV: {delimited: {encoding: CP932}}
    key: equipment # The column of the source's own number.
    map: {serial: serial_no, model: model, site: location, cost: cost} # attribute: column
  field_machines:
    source: field
    entity: machine
    files: field_machines_{date}.csv
    format: {delimited: {}}
    key: ID
    map: {serial: Serial, model: Model, site: Site}

# Who may do what over HTTP. Nothing is allowed unless it is here. A token gets its role from "nayose token create".
policies:
  - name: administrators
    subject: {role: [admin]}
    allow: [read, load, steward, operate, audit, raw]
  - name: viewers see no money
    subject: {role: [viewer]}
    allow: [read]
    except_tags: [finance]
  - name: a system sends its own feeds
    subject: {role: [system]}
    allow: [load]
    own: [source]
  - name: Prometheus reads metrics
    subject: {role: [monitor]}
    allow: [monitor]
