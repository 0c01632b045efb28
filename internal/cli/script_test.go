package cli_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/bide/bide/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"bide": func() { os.Exit(cli.Main()) }})
}

// TestScripts plays testdata/*.txtar against the real program. Beside the usual commands, they have:
//
//	spawn LOG ARGS...        start bide in the background, writing to LOG
//	serve ARGS...            spawn a server on a free port, logging to serve.log, and set BIDE_URL
//	finish [SIGNAL] CODE     signal the latest spawned process, and expect its exit code
//	exits CODE ARGS...       run bide and expect its exit code
//	capture VAR FILE REGEXP  set VAR to the expression's group, as soon as FILE has it
//	http METHOD URL STATUS [BODY]
//	certificate              write cert.pem and key.pem for 127.0.0.1
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[processesKey{}] = &processes{}
			// No script may reach a server that happens to run on the default port.
			env.Setenv("BIDE_URL", "http://127.0.0.1:0")
			env.Setenv("TZ", "UTC")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"spawn": spawn, "serve": serve, "finish": finish, "exits": exits,
			"capture": capture, "http": send, "certificate": certificate,
		},
	})
}

type (
	processesKey struct{}
	// processes are those that a script has spawned and not finished.
	processes []*exec.Cmd
)

// timeLimit ends a process or a wait that would hang the test.
const timeLimit = time.Minute

var inherited = []string{
	"PATH", "TMPDIR", "TZ", "GOCOVERDIR", "BIDE_TOKEN", "BIDE_READ_TOKEN", "BIDE_DATA", "BIDE_CLOCK", "BIDE_LOG_FORMAT", "BIDE_SECRET_KEY",
}

func spawn(ts *testscript.TestScript, _ bool, args []string) {
	log, err := os.Create(ts.MkAbs(args[0]))
	ts.Check(err)
	defer func() { _ = log.Close() }()
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	cmd := exec.CommandContext(ctx, "bide", args[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = ts.MkAbs("."), log, log
	for _, name := range inherited {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	ts.Defer(func() {
		cancel()
		_ = cmd.Wait()
	})
	ts.Check(cmd.Start())
	running := ts.Value(processesKey{}).(*processes)
	*running = append(*running, cmd)
}

func serve(ts *testscript.TestScript, _ bool, args []string) {
	spawn(ts, false, append([]string{"serve.log", "serve", "--listen", "127.0.0.1:0"}, args...))
	capture(ts, false, []string{"BIDE_URL", "serve.log", `serving"?[ ,]"?url"?[=:]"?(https?://[^" ]+)[" ]`})
}

func finish(ts *testscript.TestScript, _ bool, args []string) {
	running := ts.Value(processesKey{}).(*processes)
	cmd := (*running)[len(*running)-1]
	*running = (*running)[:len(*running)-1]
	if signal, ok := map[string]os.Signal{"KILL": os.Kill, "INT": os.Interrupt, "TERM": syscall.SIGTERM}[args[0]]; ok {
		ts.Check(cmd.Process.Signal(signal))
		args = args[1:]
	}
	expectCode(ts, cmd.Wait(), args[0])
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	expectCode(ts, ts.Exec("bide", args[1:]...), args[0])
}

func expectCode(ts *testscript.TestScript, err error, want string) {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != want {
		ts.Fatalf("the exit code is %d, want %s", got, want)
	}
}

func capture(ts *testscript.TestScript, _ bool, args []string) {
	name, file, pattern := args[0], args[1], regexp.MustCompile("(?m)"+args[2])
	giveUp := time.After(timeLimit)
	for poll := time.Tick(10 * time.Millisecond); ; {
		text := ts.ReadFile(file)
		if match := pattern.FindStringSubmatch(text); match != nil {
			ts.Setenv(name, match[1])
			return
		}
		if file != "stdout" && file != "stderr" {
			select {
			case <-poll:
				continue
			case <-giveUp:
			}
		}
		ts.Fatalf("no match for %s in %s:\n%s", pattern, file, text)
	}
}

func send(ts *testscript.TestScript, _ bool, args []string) {
	request, err := http.NewRequestWithContext(context.Background(), args[0], args[1], strings.NewReader(strings.Join(args[3:], " ")))
	ts.Check(err)
	request.Header.Set("Content-Type", "application/json")
	roots := x509.NewCertPool()
	if text, err := os.ReadFile(ts.MkAbs("cert.pem")); err == nil {
		roots.AppendCertsFromPEM(text)
	}
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	response, err := client.Do(request)
	ts.Check(err)
	defer func() { _ = response.Body.Close() }()
	_, err = io.Copy(ts.Stdout(), response.Body)
	ts.Check(err)
	if strconv.Itoa(response.StatusCode) != args[2] {
		ts.Fatalf("the status is %d, want %s", response.StatusCode, args[2])
	}
}

func certificate(ts *testscript.TestScript, _ bool, _ []string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs("key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	ts.Check(os.WriteFile(ts.MkAbs("cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
}
