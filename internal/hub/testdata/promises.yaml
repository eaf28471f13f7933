# Few values and a low block limit, so that random records link, conflict and overflow all the time.
time_zone: UTC
sources: {a: Snapshots., b: Deltas., c: Deltas with a time for each row.}
entities:
  thing:
    attributes:
      code: {type: text}
      name: {type: text}
      size: {type: number}
      grade: {type: text, dated: true}
      shelf: {type: reference, to: shelf}
    scope: {follows: shelf}
    match:
      block_limit: 4
      one_per_source: [a]
      rules: [{name: code, same: [code]}, {name: name, same: [name]}]
      never: [{differ: size}]
    survivorship:
      sources: [a, b, c]
      rules: [{attributes: [name], by: newest}, {attributes: [code], by: frequent}]
  shelf:
    attributes: {owner: {type: text}}
    scope: {bottler: owner}
feeds:
  a: {source: a, entity: thing, files: "a_{date}.csv", format: {delimited: {}}, key: id, snapshot: true, hold_above: 100,
      map: &map {code: code, name: name, size: size, grade: grade, shelf: {field: shelf, source: a}}}
  b: {source: b, entity: thing, files: "b_{date}.csv", format: {delimited: {}}, key: id, hold_above: 100, map: *map,
      retire_when: [{field: gone, is: x}], reissue_replaces: true}
  c: {source: c, entity: thing, files: "c_{date}.csv", format: {delimited: {}}, key: id, hold_above: 100, map: *map, time: at}
  shelves: {source: a, entity: shelf, files: "shelves_{date}.csv", format: {delimited: {}}, key: id, map: {owner: name}}
policies:
  - {name: readers, subject: {role: [reader]}, allow: [read], sources: [a, c], narrow_by: [bottler]}
