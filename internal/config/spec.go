// Package config reads a hub's configuration, checks it strictly and compiles it.
package config

import (
	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/quality"
	"github.com/nayose-mdm/nayose/domain/survive"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A Spec is a whole configuration file. Names are lower-case letters, digits and underscores.
type Spec struct {
	// The IANA time zone of the business and of its sources' times, such as Asia/Tokyo.
	TimeZone string `yaml:"time_zone"`
	// The systems that send data, each with a description.
	Sources map[string]string `yaml:"sources"`
	// The kinds of thing that have golden records.
	Entities map[string]EntitySpec `yaml:"entities"`
	// The families of movements.
	Movements map[string]MovementSpec `yaml:"movements,omitempty"`
	// Tables that translate sources' codes. Lookups ignore width, case and leading zeros, and for fields joined with "/", the code "702" covers "702/0003".
	ValueMaps map[string]map[string]string `yaml:"value_maps,omitempty"`
	// The kinds of delivery.
	Feeds map[string]feed.Spec `yaml:"feeds"`
	// Where the hub fetches deliveries by itself.
	Pulls map[string]PullSpec `yaml:"pulls,omitempty"`
	// Who is sent change events.
	Subscribers map[string]SubscriberSpec `yaml:"subscribers,omitempty"`
	// The systems to which golden records go back, in their own keys and formats.
	Targets map[string]TargetSpec `yaml:"targets,omitempty"`
	// Where alerts go beside the log.
	Alerts *AlertsSpec `yaml:"alerts,omitempty"`
	// Pairs of movement feeds that are compared line by line.
	Reconciliations map[string]ReconciliationSpec `yaml:"reconciliations,omitempty"`
	// What the owners of sites are shown.
	Indicators *IndicatorsSpec `yaml:"indicators,omitempty"`
	// The write-off report.
	WriteOff *WriteOffSpec `yaml:"writeoff,omitempty"`
	// Demand forecasts and refill plans.
	Refill *RefillSpec `yaml:"refill,omitempty"`
	// How long raw files, events and history are kept. For ever unless set.
	Retention RetentionSpec `yaml:"retention,omitempty"`
	// Stewards' acts that a second person must approve: merge, not_a_match, unmerge, pin, clear, create, map_key, correct, undo.
	NeedApproval []string `yaml:"need_approval,omitempty"`
	// Who may do and see what. Nothing is allowed unless a policy allows it.
	Policies []access.Policy `yaml:"policies,omitempty"`
	// Who may sign in beside the holders of the hub's own tokens.
	SignIn access.SignIn `yaml:"sign_in,omitempty"`
	// The web console's sign-in and labels.
	Console ConsoleSpec `yaml:"console,omitempty"`
}

// An EntitySpec describes one kind of thing.
type EntitySpec struct {
	// What it is, for people.
	Description string `yaml:"description,omitempty"`
	// Its attributes, in the order in which exports list them.
	Attributes map[string]*model.Attribute `yaml:"attributes"`
	// The attribute that names a record to people. The first unless set.
	Title string `yaml:"title,omitempty"`
	// Whose each record is. Left out, records belong to everyone.
	Scope *ScopeSpec `yaml:"scope,omitempty"`
	// Which source records are the same thing.
	Match match.Spec `yaml:"match,omitempty"`
	// A file that nayose train wrote, which takes the place of scored under match.
	Model string `yaml:"model,omitempty"`
	// Which source's value wins.
	Survivorship survive.Spec `yaml:"survivorship,omitempty"`
	// A money attribute that says how much is at stake when a match is in doubt.
	Stake string `yaml:"stake,omitempty"`
	// What good values look like.
	Quality []quality.Rule `yaml:"quality,omitempty"`
}

// A ScopeSpec says where a record's bottler and branch come from. Policies confine subjects by them.
type ScopeSpec struct {
	// The attribute that holds the bottler: the company or region that owns the record.
	Bottler string `yaml:"bottler,omitempty"`
	// The attribute that holds the branch.
	Branch string `yaml:"branch,omitempty"`
	// In place of those, a reference to the record whose scope it shares.
	Follows string `yaml:"follows,omitempty"`
}

// A MovementSpec describes one family of movements. Each also has a line ID, a date and a kind.
type MovementSpec struct {
	// What they are, for people.
	Description string `yaml:"description,omitempty"`
	// Every kind that a line may have. Any other is quarantined.
	Kinds map[string]*model.Kind `yaml:"kinds"`
	// Its attributes.
	Attributes map[string]*model.Attribute `yaml:"attributes"`
	// The attributes without which a line is quarantined.
	Required []string `yaml:"required,omitempty"`
}
