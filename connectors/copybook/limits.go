package copybook

// These limits, with record.MaxLength, bound the time and memory that a copybook or one record can take.
const (
	maxSource    = 4 << 20
	maxWord      = 1024
	maxCopyDepth = 8
	maxItems     = 50_000
	maxDigits    = 128
	maxOccurs    = 1_000_000
	// maxDimensions is how deep OCCURS may nest. IBM allows 7.
	maxDimensions = 16
	// maxFields counts the fields of one record, with every member and alternative.
	maxFields = 1_000_000
	// maxFaults is how many faults a row reports.
	maxFaults = 100
	// maxNames is how many names a reader keeps for the shapes of row that it has seen.
	maxNames = 250_000
)
