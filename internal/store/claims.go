package store

import (
	"database/sql"
	"encoding/json"
	"errors"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// AddClaims stores which records some loads named. A notable claim is read for every fold of the entity.
func (t *Tx) AddClaims(entity string, claims []*feed.Claim, notable func(*feed.Claim) bool) error {
	var errs []error
	err := write(t, "INSERT INTO claims (load_id, entity, notable, serial, complete, scopes, asserted, repeated) VALUES ...", 8, claims,
		func(args []any, claim *feed.Claim) []any {
			claim.Asserted.RunOptimize()
			claim.Repeated.RunOptimize()
			asserted, err1 := claim.Asserted.ToBytes()
			repeated, err2 := claim.Repeated.ToBytes()
			scopes, err3 := json.Marshal(claim.Scopes)
			errs = append(errs, err1, err2, err3)
			return append(args, int64(claim.Load), entity, notable(claim), claim.Serial, claim.Complete, string(scopes), asserted, repeated)
		})
	return errors.Join(append(errs, err)...)
}

// NotableClaims returns the claims of some feeds that folding an entity's records needs.
func (t *Tx) NotableClaims(entity string, feeds []string) (claims []*feed.Claim, err error) {
	err = among(t, selectClaims+"c.entity = ? AND c.notable AND l.feed IN (...)", []any{entity}, feeds,
		appendText, scanClaim(func(claim *feed.Claim) { claims = append(claims, claim) }))
	return claims, err
}

// Undone returns the loads of an entity's records that are undone.
func (t *Tx) Undone(entity string) (map[model.LoadID]bool, error) {
	undone := map[model.LoadID]bool{}
	return undone, t.query("SELECT l.id"+fromClaims+"c.entity = ? AND c.notable AND l.undone", []any{entity}, scanLoadID(undone))
}

// Claim returns a load's claim, or nil for a load of movements.
func (t *Tx) Claim(load model.LoadID) (found *feed.Claim, err error) {
	err = t.query(selectClaims+"c.load_id = ?", []any{int64(load)}, scanClaim(func(claim *feed.Claim) { found = claim }))
	return found, err
}

const (
	fromClaims   = " FROM claims c JOIN loads l ON l.id = c.load_id WHERE "
	selectClaims = "SELECT l.id, l.feed, l.file, l.source_time, l.sequence, l.hash, l.undone, c.serial, c.complete, c.scopes, c.asserted, c.repeated" + fromClaims
)

func scanClaim(take func(*feed.Claim)) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		var load Load
		var scopes, asserted, repeated []byte
		claim := &feed.Claim{Asserted: roaring.New(), Repeated: roaring.New()}
		err := rows.Scan(&claim.Load, &claim.Feed, &claim.File, &load.SourceTime, &load.Sequence, &load.Hash, &claim.Undone,
			&claim.Serial, &claim.Complete, &scopes, &asserted, &repeated)
		if err != nil {
			return err
		}
		claim.Moment = load.Moment()
		take(claim)
		return errors.Join(json.Unmarshal(scopes, &claim.Scopes), claim.Asserted.UnmarshalBinary(asserted), claim.Repeated.UnmarshalBinary(repeated))
	}
}
