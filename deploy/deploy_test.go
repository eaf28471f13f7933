// Package deploy_test checks the files of deploy with the programs that read them.
package deploy_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/nayose-mdm/nayose/testenv"
)

func try(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, program), args...).CombinedOutput()
	return string(out), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := try(t, program, args...)
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return out
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestAlertRules(t *testing.T) {
	cases := read(t, "prometheus/rules_test.yml")
	for _, rule := range regexp.MustCompile(`alert: (\w+)`).FindAllStringSubmatch(read(t, "prometheus/rules.yml"), -1) {
		if !strings.Contains(cases, `"`+rule[1]+`"`) {
			t.Errorf("no case fires %s", rule[1])
		}
	}
	run(t, "promtool", "check", "config", "--syntax-only", "prometheus/prometheus.yml")
	run(t, "promtool", "test", "rules", "prometheus/rules_test.yml")
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	check(t, json.Unmarshal([]byte(read(t, "grafana/dashboard.json")), &dashboard))
	rules := "groups:\n- name: dashboard\n  rules:\n"
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			rules += "  - record: panel\n    expr: " + strings.ReplaceAll(target.Expr, "$__rate_interval", "1m") + "\n"
		}
	}
	if out := run(t, "promtool", "check", "rules", "--lint=none", write(t, "rules.yml", rules)); strings.Contains(out, " 0 rules") {
		t.Error(out)
	}
}

func TestCompose(t *testing.T) {
	setUp := func() (dir, password string) {
		dir = filepath.Join(t.TempDir(), "deploy", "compose")
		check(t, os.MkdirAll(dir, 0o700))
		for _, name := range []string{"compose.yaml", "setup.sh"} {
			check(t, os.WriteFile(filepath.Join(dir, name), []byte(read(t, "compose/"+name)), 0o600))
		}
		if out, err := try(t, "docker-compose", "-f", dir+"/compose.yaml", "config"); err == nil {
			t.Errorf("it needs no passwords:\n%s", out)
		}
		run(t, "bash", dir+"/setup.sh")
		return dir, read(t, dir+"/secrets/database_password")
	}
	dir, password := setUp()
	if _, other := setUp(); other == password || len(password) < 48 {
		t.Errorf("two stacks have the passwords %q and %q", password, other)
	}
	if _, err := try(t, "bash", dir+"/setup.sh"); err == nil || read(t, dir+"/secrets/database_password") != password {
		t.Error("a second setup replaced the passwords")
	}
	var stack struct {
		Services map[string]struct {
			Ports []struct {
				HostIP string `yaml:"host_ip"`
			}
		}
		Secrets map[string]struct{ File string }
	}
	check(t, yaml.Unmarshal([]byte(run(t, "docker-compose", "-f", dir+"/compose.yaml", "config")), &stack))
	if len(stack.Services) != 7 {
		t.Errorf("the stack is %v", stack.Services)
	}
	for name, service := range stack.Services {
		for _, port := range service.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s is published beyond loopback", name)
			}
		}
	}
	for _, secret := range stack.Secrets {
		read(t, secret.File)
	}
}

const (
	chart   = "helm/nayose"
	example = "../examples/vending/nayose.yaml"
)

var required = []string{
	"--set=image.tag=1", "--set=blobs=s3://hub", "--set=secrets.existingSecret=mine", "--set=tls.existingSecret=certificate",
	"--set-file=configuration.text=" + example,
}

type manifest struct {
	Kind string
	Data map[string]string
	Spec struct {
		Template struct {
			Metadata struct{ Annotations map[string]string }
			Spec     struct {
				Containers []struct {
					Args     []string
					Security struct {
						ReadOnly bool `yaml:"readOnlyRootFilesystem"`
					} `yaml:"securityContext"`
					Readiness struct {
						Get struct{ Path, Scheme string } `yaml:"httpGet"`
					} `yaml:"readinessProbe"`
				}
			}
		}
	}
}

func render(t *testing.T, more ...string) map[string]manifest {
	t.Helper()
	kinds := map[string]manifest{}
	for decoder := yaml.NewDecoder(strings.NewReader(run(t, "helm", slices.Concat([]string{"template", "hub", chart}, required, more)...))); ; {
		var m manifest
		err := decoder.Decode(&m)
		if errors.Is(err, io.EOF) {
			return kinds
		}
		check(t, err)
		kinds[m.Kind] = m
	}
}

func TestHelm(t *testing.T) {
	run(t, "helm", append([]string{"lint", "--strict", chart}, required...)...)
	for i, flag := range required {
		setting := strings.Split(flag, "=")[1]
		if out, err := try(t, "helm", slices.Concat([]string{"template", chart}, required[:i], required[i+1:])...); err == nil || !strings.Contains(out, setting) {
			t.Errorf("without %s: %s", setting, out)
		}
	}

	secure := render(t)
	if len(secure) != 6 || secure["ConfigMap"].Data["nayose.yaml"] != read(t, example) {
		t.Errorf("the chart makes %d kinds, or changes the configuration", len(secure))
	}
	pod := secure["Deployment"].Spec.Template
	if hub := pod.Spec.Containers[0]; !hub.Security.ReadOnly || hub.Readiness.Get.Scheme != "HTTPS" || slices.Contains(hub.Args, "--plain-http") {
		t.Errorf("the hub is %+v", hub)
	}

	changed := render(t, "--set=tls.existingSecret=,tls.plainHTTP=true,serviceMonitor.enabled=true,serviceMonitor.tokenSecret=token,configuration.apply=false",
		`--set-file=configuration.files.layouts/products\.cpy=../examples/vending/layouts/products.cpy`)
	other := changed["Deployment"].Spec.Template
	if other.Metadata.Annotations["checksum/configuration"] == pod.Metadata.Annotations["checksum/configuration"] {
		t.Error("a changed configuration restarts no pod")
	}
	if changed["ServiceMonitor"].Kind == "" || changed["Job"].Kind != "" || other.Spec.Containers[0].Readiness.Get.Scheme != "HTTP" {
		t.Errorf("the chart makes %+v", changed)
	}
}

func TestSystemd(t *testing.T) {
	// The check wants the program to be there.
	unit := write(t, "nayose.service", strings.Replace(read(t, "systemd/nayose.service"), "/usr/local/bin/nayose", testenv.Program(t, "true"), 1))
	if out := run(t, "systemd-analyze", "verify", unit); strings.Contains(out, "nayose.service") {
		t.Error(out)
	}
	run(t, "systemd-analyze", "security", "--offline=true", "--threshold=20", unit)
}
