package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/kafka"
	"github.com/nayose-mdm/nayose/connectors/messages"
	"github.com/nayose-mdm/nayose/connectors/pgp"
	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/connectors/sqlrows"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/schedule"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// A PullSpec says where the hub fetches deliveries. It has one of files, sql and kafka.
type PullSpec struct {
	// The feeds that it may deliver. Files pick among them by name; sql and kafka have one.
	Feeds feed.List `yaml:"feeds"`
	// When it runs, as a cron expression, in the hub's time zone unless it starts with another: "TZ=Asia/Tokyo 30 5 * * *". Left out, a folder is watched and a topic consumed all the time, and anything else runs only when asked.
	Schedule schedule.Cron `yaml:"schedule,omitempty"`
	// Files in a folder, on an SFTP server or in a bucket.
	Files *PulledFiles `yaml:"files,omitempty"`
	// The rows of a query.
	SQL *sqlrows.Spec `yaml:"sql,omitempty"`
	// The messages of a topic.
	Kafka *kafka.Subscription `yaml:"kafka,omitempty"`
}

// PulledFiles are those that another system leaves in a folder, on an SFTP server or in a bucket.
type PulledFiles struct {
	places.Spec `yaml:",inline"`
	// Takes files from folders within the place too.
	Subfolders bool `yaml:"subfolders,omitempty"`
	// Patterns, with * and ?, of the names of files and folders to pass over. Hidden and temporary ones always are.
	Ignore feed.List `yaml:"ignore,omitempty"`
	// How long a file's size and time must stand still. Unless set, 10s, or 0s for S3, whose objects show only when whole.
	Settle string `yaml:"settle,omitempty"`
	// How long a file may wait for its control file, its signature or its writer before an alert is raised. 1h unless set.
	Patience string `yaml:"patience,omitempty"`
	// A folder within the place to which a file is moved once the hub has it durably.
	Archive string `yaml:"archive,omitempty"`
	// In place of that, removes the file.
	Remove bool `yaml:"remove,omitempty"`
	// Decrypts the files and checks their signatures.
	OpenPGP *pgp.Spec `yaml:"openpgp,omitempty"`
}

// Kind returns folder, sftp, bucket, sql or kafka.
func (p PullSpec) Kind() string {
	switch {
	case p.SQL != nil:
		return "sql"
	case p.Kafka != nil:
		return "kafka"
	case p.Files.SFTP != nil:
		return "sftp"
	case p.Files.Bucket != nil:
		return "bucket"
	}
	return "folder"
}

// Standing reports whether a serving hub runs it all the time.
func (p PullSpec) Standing() bool {
	return p.Schedule == "" && (p.Kafka != nil || p.Files != nil && p.Files.Folder != "")
}

// Times returns the settings settle and patience.
func (f *PulledFiles) Times() (settle, patience time.Duration, err error) {
	if f.Bucket == nil || !strings.HasPrefix(f.Bucket.URL, "s3:") {
		settle = 10 * time.Second
	}
	settle, err1 := connectors.Duration(f.Settle, settle)
	patience, err2 := connectors.Duration(f.Patience, time.Hour)
	return settle, patience, cmp.Or(model.At(err1, "settle"), model.At(err2, "patience"))
}

// PullNames returns the pulls' names in order.
func (c *Config) PullNames() []string { return slices.Sorted(maps.Keys(c.Spec.Pulls)) }

// Rank orders feeds as their files are loaded: records before those that refer to them, then movements.
func (c *Config) Rank(f *feed.Feed) int {
	if f.Entity == "" {
		return len(c.Entities)
	}
	return slices.Index(c.Entities, c.Entity(f.Entity))
}

func (c *Config) compilePulls(doc document, read connectors.ReadFile) error {
	pulls, err := names(doc, c.Spec.Pulls, []string{"list", "reset"}, "pulls")
	for _, name := range pulls {
		err = cmp.Or(err, model.At(c.checkPull(c.Spec.Pulls[name], read), "pulls", name))
	}
	return err
}

func (c *Config) checkPull(p PullSpec, read connectors.ReadFile) error {
	if err := model.AllKnown("feed", p.Feeds, c.FeedNames()); err != nil {
		return model.At(err, "feeds")
	}
	if p.Schedule != "" {
		if _, err := p.Schedule.In(c.Zone); err != nil {
			return model.At(err, "schedule")
		}
	}
	switch ways := slices.DeleteFunc([]bool{p.Files != nil, p.SQL != nil, p.Kafka != nil}, func(given bool) bool { return !given }); {
	case len(ways) != 1:
		return errors.New("a pull needs exactly one of files, sql and kafka")
	case len(p.Feeds) == 0:
		return errors.New("a pull needs feeds, which are those that it may deliver")
	case p.Files != nil:
		return model.At(p.Files.check(read), "files")
	case len(p.Feeds) > 1:
		return model.At(errors.New("a query or a topic has one feed"), "feeds")
	}
	f := c.Feeds[p.Feeds[0]]
	if f.Control != nil {
		return model.At(fmt.Errorf("%s needs control files, which only files come with", f.Name), "feeds")
	}
	if (p.Kafka != nil || p.SQL.Watermark != "") && (f.Whole() || f.Replaces != nil) {
		return model.At(fmt.Errorf("each delivery holds only what has changed, so %s can have none of snapshot, replaces and reissue_replaces", f.Name), "feeds")
	}
	if p.SQL != nil {
		return cmp.Or(model.At(p.SQL.Check(), "sql"), model.At(checkQueryFeed(f, p.SQL), "feeds"))
	}
	return cmp.Or(model.At(p.Kafka.Check(), "kafka"), model.At(checkTopicFeed(f), "feeds"))
}

func (f *PulledFiles) check(read connectors.ReadFile) error {
	for _, pattern := range f.Ignore {
		if _, err := path.Match(pattern, ""); err != nil {
			return model.At(fmt.Errorf("%q is not a pattern such as *.log", pattern), "ignore")
		}
	}
	switch {
	case f.Archive != "" && f.Remove:
		return errors.New("it has both archive and remove; keep one")
	case f.Archive != "" && (!fs.ValidPath(f.Archive) || f.Archive == "."):
		return model.At(errors.New("it must name a folder within the place, such as done"), "archive")
	case f.OpenPGP != nil:
		if err := f.OpenPGP.Check(read); err != nil {
			return model.At(err, "openpgp")
		}
	}
	_, _, err := f.Times()
	return cmp.Or(f.Check(), err)
}

func checkQueryFeed(f *feed.Feed, query *sqlrows.Spec) error {
	for _, mapping := range append(slices.Collect(maps.Values(f.Map)), f.Key) {
		if mapping.Tokenise != "" && slices.ContainsFunc(mapping.Field, func(field string) bool { return strings.EqualFold(field, query.Watermark) }) {
			return fmt.Errorf("%s tokenises %s, and a watermark is stored in clear; use another column", f.Name, query.Watermark)
		}
	}
	switch {
	case f.Format.JSON == nil || f.Format.JSON.Path != "":
		return fmt.Errorf("rows come as JSON Lines, so %s needs the format {json: {}}", f.Name)
	case f.Time != nil && f.Sequence == nil:
		return fmt.Errorf("%s has time, so two changes of a row in one second would have no order; add a sequence, or leave time out", f.Name)
	}
	return nil
}

func checkTopicFeed(f *feed.Feed) error {
	reads := func(m *feed.Mapping, field string) bool { return m != nil && slices.Equal(m.Field, []string{field}) }
	switch {
	case f.Format.Kafka == nil:
		return fmt.Errorf("%s needs the format {kafka: {}}", f.Name)
	case f.Entity != "" && (!reads(f.Time, messages.TimeField) || !reads(f.Sequence, messages.OffsetField)):
		return fmt.Errorf("messages apply in their partition's order, so %s can have no time or sequence of its own", f.Name)
	}
	return nil
}
