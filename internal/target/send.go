package target

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/places"
)

// Deliver puts a file in a place, and then its control file. With no place, it posts the file to the target's port.
func (t *Target) Deliver(ctx context.Context, to *places.Spec, name string, content io.Reader, controlName, control string) error {
	if to == nil {
		return t.post(ctx, content)
	}
	place, err := to.Open(ctx)
	if err != nil {
		return fmt.Errorf("opening %s: %w", to, err)
	}
	if err = place.Put(ctx, name, content); err == nil && controlName != "" {
		err = place.Put(ctx, controlName, strings.NewReader(control))
	}
	if err = errors.Join(err, place.Close()); err != nil {
		return fmt.Errorf("putting %s in %s: %w", name, to, err)
	}
	return nil
}

func (t *Target) post(ctx context.Context, content io.Reader) error {
	body, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	port, err := t.Post.Open()
	if err != nil {
		return err
	}
	defer port.Close()
	return port.Post(ctx, http.Header{"Content-Type": {"text/xml; charset=utf-8"}}, body)
}
