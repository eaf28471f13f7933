package model

// The kinds of act that a steward can make.
const (
	ActMerge     = "merge"
	ActNotAMatch = "not_a_match"
	ActUnmerge   = "unmerge"
	ActPin       = "pin"
	ActClear     = "clear"
	ActCreate    = "create"
	ActMapKey    = "map_key"
	ActCorrect   = "correct"
	// ActUndo takes back another act.
	ActUndo = "undo"
)

// ActKinds lists every kind of act.
var ActKinds = []string{ActMerge, ActNotAMatch, ActUnmerge, ActPin, ActClear, ActCreate, ActMapKey, ActCorrect, ActUndo}
