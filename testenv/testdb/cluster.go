package testdb

import (
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv"
)

// Bucket returns the URL of an empty prefix in the bucket that NAYOSE_TEST_BLOBS names. What a test stores there stays.
func Bucket(t testing.TB) string {
	t.Helper()
	// The AWS SDK is to sign in with the keys of the environment, and to look nowhere else.
	testenv.Variable(t, "AWS_ACCESS_KEY_ID")
	testenv.Variable(t, "AWS_EC2_METADATA_DISABLED")
	address, err := url.Parse(testenv.Variable(t, "NAYOSE_TEST_BLOBS"))
	if err != nil {
		t.Fatal(err)
	}
	return address.JoinPath("test-" + strings.ToLower(rand.Text())).String()
}

// Trino returns the URL of a new schema in the cluster that NAYOSE_TEST_TRINO names, which reaches that bucket.
func Trino(t testing.TB) string {
	t.Helper()
	return testenv.Variable(t, "NAYOSE_TEST_TRINO") + "&schema=test_" + strings.ToLower(rand.Text())
}

// Postgres returns the URL of an empty database on the server that NAYOSE_TEST_DATABASE names.
func Postgres(t testing.TB) string {
	t.Helper()
	return schema(t, testenv.Variable(t, "NAYOSE_TEST_DATABASE"))
}
