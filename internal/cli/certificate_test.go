package cli

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"log/slog"
	"math/big"
	"os"
	"testing"
	"time"
)

func TestRenewedCertificateIsTakenUp(t *testing.T) {
	t.Chdir(t.TempDir())
	// issue writes some of the files of a new certificate, as a renewal does one by one.
	issue := func(serial int64, files ...string) {
		public, private, keyErr := ed25519.GenerateKey(nil)
		template := &x509.Certificate{SerialNumber: big.NewInt(serial)}
		cert, certErr := x509.CreateCertificate(nil, template, template, public, private)
		key, err := x509.MarshalPKCS8PrivateKey(private)
		blocks := map[string]*pem.Block{"cert": {Type: "CERTIFICATE", Bytes: cert}, "key": {Type: "PRIVATE KEY", Bytes: key}}
		for _, file := range files {
			err = errors.Join(err, os.WriteFile(file, pem.EncodeToMemory(blocks[file]), 0o600), os.Chtimes(file, time.Time{}, time.Unix(serial, 0)))
		}
		if err := errors.Join(keyErr, certErr, err); err != nil {
			t.Fatal(err)
		}
	}
	issue(1, "cert", "key")
	config, err := (&serveSettings{tlsCert: "cert", tlsKey: "key"}).tls(slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	expect := func(serial int64) {
		t.Helper()
		if got, err := config.GetCertificate(nil); err != nil || got.Leaf.SerialNumber.Int64() != serial {
			t.Errorf("certificate %d is not in use (%v)", serial, err)
		}
	}
	issue(2, "cert")
	expect(1)
	issue(3, "cert", "key")
	expect(3)
}
