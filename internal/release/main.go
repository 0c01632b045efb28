// Command release builds the archives of a release, and their checksums:
//
//	go run ./internal/release v1.2.3
//
// It runs at the root of a clean checkout and needs only Go and Git. One commit
// and one version of Go always give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

const (
	mainPackage = "./cmd/bide"
	stamped     = "github.com/bide/bide/internal/cli"
)

var (
	platforms = []platform{
		{"linux", "amd64"}, {"linux", "arm64"},
		{"darwin", "amd64"}, {"darwin", "arm64"},
		{"windows", "amd64"}, {"windows", "arm64"},
	}
	host          = platform{runtime.GOOS, runtime.GOARCH}
	versionFormat = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
)

type platform struct{ os, arch string }

// goTool runs the go command for this platform, with the baseline instruction set.
func (p platform) goTool(args ...string) (string, error) {
	return output([]string{"GOOS=" + p.os, "GOARCH=" + p.arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0"}, "go", args...)
}

func git(args ...string) (string, error) {
	out, err := output(nil, "git", args...)
	return strings.TrimSpace(out), err
}

func output(env []string, program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...) //nolint:gosec // go and git, with this program's own arguments
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", program, args[0], err)
	}
	return string(out), nil
}

// A release is what the archives of all platforms have in common.
type release struct {
	version, commit string
	date            time.Time
	files           []file
}

func main() {
	log.SetFlags(0)
	out := flag.String("out", "dist", "write to a folder named after the version in `DIR`")
	flag.Parse()
	if flag.NArg() != 1 || !versionFormat.MatchString(flag.Arg(0)) {
		log.Fatal("usage: go run ./internal/release [-out DIR] VERSION, with a version such as v1.2.3 or v1.2.3-rc.1")
	}
	if err := run(flag.Arg(0), filepath.Join(*out, flag.Arg(0))); err != nil {
		log.Fatal(err)
	}
}

func run(version, dir string) error {
	r, err := prepare(version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	var sums bytes.Buffer
	save := func(name string, data []byte) error {
		path := filepath.Join(dir, name)
		log.Print(path)
		return os.WriteFile(path, data, 0o644) //nolint:gosec // a release is public
	}
	for _, p := range platforms {
		name, data, err := r.archive(p)
		if err != nil {
			return fmt.Errorf("%s/%s: %w", p.os, p.arch, err)
		}
		if err := save(name, data); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(data), name)
	}
	return save("SHA256SUMS", sums.Bytes())
}

func prepare(version string) (*release, error) {
	if _, err := os.Stat(mainPackage); err != nil {
		return nil, errors.New("run this at the root of the repository")
	}
	changes, err := git("status", "--porcelain")
	if err != nil {
		return nil, err
	}
	if changes != "" {
		return nil, fmt.Errorf("a release names its commit, so commit or remove these changes first:\n%s", changes)
	}
	head, err := git("log", "-1", "--no-show-signature", "--format=%H %ct")
	if err != nil {
		return nil, err
	}
	r := &release{version: version}
	var seconds int64
	if _, err := fmt.Sscan(head, &r.commit, &seconds); err != nil {
		return nil, fmt.Errorf("git log gave %q: %w", head, err)
	}
	r.date = time.Unix(seconds, 0).UTC()

	paths, err := git("ls-files", "--", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs", "examples/*.yaml", "deploy/bide.service", ":!*.go")
	if err != nil {
		return nil, err
	}
	for path := range strings.SplitSeq(paths, "\n") {
		data, err := os.ReadFile(filepath.Clean(path))
		if err != nil {
			return nil, err
		}
		r.files = append(r.files, file{path, data, plain})
	}
	for _, c := range []struct{ shell, name string }{{"bash", "bide.bash"}, {"zsh", "_bide"}, {"fish", "bide.fish"}, {"powershell", "bide.ps1"}} {
		script, err := host.goTool("run", "-trimpath", mainPackage, "completion", c.shell)
		if err != nil {
			return nil, err
		}
		r.files = append(r.files, file{"completions/" + c.name, []byte(script), plain})
	}
	return r, nil
}

// archive builds the program for a platform, and packs it with all that goes with it.
func (r *release) archive(p platform) (name string, data []byte, err error) {
	program, extension, pack := "bide", ".tar.gz", packTar
	if p.os == "windows" {
		program, extension, pack = "bide.exe", ".zip", packZip
	}
	binary, err := r.build(p)
	if err != nil {
		return "", nil, err
	}
	text, err := notices(p)
	if err != nil {
		return "", nil, err
	}
	files := slices.Concat([]file{{program, binary, executable}, {"THIRD_PARTY_NOTICES.txt", text, plain}}, r.files)
	folder := fmt.Sprintf("bide_%s_%s_%s", r.version, p.os, p.arch)
	data, err = pack(folder, r.date, files)
	return folder + extension, data, err
}

func (r *release) build(p platform) ([]byte, error) {
	dir, err := os.MkdirTemp("", "bide-release-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "bide")
	stamp := fmt.Sprintf("-s -w -X %[1]s.version=%[2]s -X %[1]s.commit=%[3]s", stamped, r.version, r.commit)
	if _, err := p.goTool("build", "-trimpath", "-buildvcs=false", "-ldflags", stamp, "-o", path, mainPackage); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Clean(path))
}
