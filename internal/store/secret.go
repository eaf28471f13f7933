package store

import (
	"context"

	"github.com/nayose-mdm/nayose/domain/model"
)

// SecretCheck returns the check of the secret with which the hub tokenises, or nothing if it has never used one.
func (i Inbox) SecretCheck(ctx context.Context) (check string, err error) {
	err = i.db.WithContext(ctx).Raw("SELECT fingerprint FROM secret").Scan(&check).Error
	return check, err
}

// BindSecret stores a secret's check, unless the hub has one.
func (i Inbox) BindSecret(ctx context.Context, check string) error {
	return i.db.WithContext(ctx).Exec("UPDATE secret SET fingerprint = ? WHERE fingerprint = ''", check).Error
}

// SealCause keeps, encrypted, why a delivery is refused.
func (i Inbox) SealCause(ctx context.Context, id model.LoadID, sealed []byte) error {
	return i.db.WithContext(ctx).Model(&Receipt{ID: id}).Update("sealed_cause", sealed).Error
}
