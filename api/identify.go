package api

import (
	"crypto/rand"
	"net/http"
	"regexp"

	"github.com/nayose-mdm/nayose/api/shape"
)

const requestIDHeader = "X-Request-Id"

var soundRequestID = regexp.MustCompile(`^[\w.:=+/-]{1,128}$`)

// Identified gives each request an ID, which is the client's own if that is sound, and returns it in a header.
func Identified(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get(requestIDHeader)
		if !soundRequestID.MatchString(id) {
			id = rand.Text()
		}
		w.Header().Set(requestIDHeader, id)
		next.ServeHTTP(w, r.WithContext(shape.WithRequestID(r.Context(), id)))
	})
}
