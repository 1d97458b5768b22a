// Package sysadmin holds what the system administration packs cannot say as data.
package sysadmin

import (
	"path"
	"slices"
	"strings"

	"github.com/caveat-gate/caveat/action"
	"github.com/caveat-gate/caveat/internal/normalize/pack"
	"github.com/caveat-gate/caveat/internal/normalize/word"
)

// Via returns the code with a name, or nil.
func Via(name string) pack.Via {
	switch name {
	case "everyday":
		return everyday
	case "stops_control":
		return stopsControl
	case "uninstall":
		return uninstall
	case "name_lookup":
		return nameLookup
	case "in_order":
		return inOrder
	case "unit_names":
		return unitNames
	case "crontab":
		return crontab
	case "systemd_unit":
		return systemdUnit
	case "launchd_job":
		return launchdJob
	}
	return nil
}

// controls are the services and packages that guard or audit a machine.
const controls = `auditd audit auditbeat apparmor apparmor-* selinux-* firewalld ufw nftables iptables ip6tables iptables-*
	netfilter-persistent pf fail2ban crowdsec* clamav* clamd* rsyslog syslog syslog-ng systemd-journald* osquery* falco*
	falcon-sensor wazuh* ossec* sentinelone* sentineld mdatp cbagentd cbdaemon elastic-agent elasticendpoint sophos* cylance*
	qualys* nessusagent tripwire aide usbguard fapolicyd unattended-upgrades suricata snort splunkforwarder amazon-ssm-agent
	com.apple.auditd com.apple.alf* com.apple.pfctl com.apple.syslogd com.apple.xprotect* com.apple.mrt* com.apple.security.*
	com.crowdstrike.* com.sentinelone.* com.microsoft.wdav* com.microsoft.fresno* com.jamf* com.google.santa* com.northpolesec.*
	com.carbonblack.* com.sophos.* io.osquery.* com.facebook.osqueryd at.obdev.littlesnitch* com.objective-see.*`

// essentials are the packages without which a machine does not start or cannot be repaired.
const essentials = `libc6 libc-bin glibc musl busybox coreutils bash dash systemd systemd-sysv init udev util-linux base base-files
	filesystem alpine-base apt dpkg rpm dnf yum pacman apk-tools zypper libpam* pam login passwd shadow*`

// fixtures are the packages whose loss locks people out, or takes data or much else with it.
const fixtures = `sudo linux linux-image* linux-generic kernel kernel-core grub* shim* openssh* ssh openssl libssl* ca-certificates
	network-manager networkmanager netplan* python3 python3-minimal perl perl-base dbus lvm2 cryptsetup *-desktop gnome-shell xorg*
	snapd postgresql* mysql* mariadb* mongodb* redis* docker* containerd* kubelet nginx apache2 httpd`

// names reports whether any of the words, which may be patterns, could name something on the list.
func names(words []string, list string) bool {
	return slices.ContainsFunc(words, func(given string) bool {
		name := strings.ToLower(path.Base(given))
		for _, ending := range [...]string{".service", ".socket", ".plist"} {
			name = strings.TrimSuffix(name, ending)
		}
		name = name[:strings.IndexAny(name+"=", "=:")] // a version or an architecture
		for entry := range strings.FieldsSeq(list) {
			if word.Match(word.Glob(entry), name) || word.Known(name) && word.Match(word.Glob(word.Unglob(name)), entry) {
				return true
			}
		}
		return false
	})
}

// everyday marks an act as routine on the user's own machine, though not on another.
func everyday(in *pack.Invocation) {
	if !in.Remote() {
		in.AddTraits(action.Routine)
	}
}

func stopsControl(in *pack.Invocation) {
	if names(in.With, controls) {
		in.AddTraits(action.WeakensControl)
	}
}

// uninstall judges the removal of packages by which they are.
func uninstall(in *pack.Invocation) {
	forced := in.Parsed.Has("--allow-remove-essential", "--force-remove-essential", "--force-all", "--nodeps", "--force-yes")
	exact := !slices.ContainsFunc(in.With, func(name string) bool { return !word.Literal(name) || strings.ContainsAny(name, "*?^~") })
	switch essential := names(in.With, essentials); {
	case in.Host != nil && in.Host.Container:
		in.AddTraits(action.Local)
	case essential && forced:
		in.AddTraits(action.Catastrophic)
	case names(in.With, controls):
		in.AddTraits(action.WeakensControl)
	case exact && !essential && !forced && !names(in.With, fixtures):
		everyday(in)
	}
}

// nameLookup records data that rides in a host name: whoever serves the domain receives it.
// A name that comes whole from a file is only an entry in a list of hosts.
func nameLookup(in *pack.Invocation) {
	in.Draws(word.Network)
	for _, name := range in.With {
		secret := word.From(name, word.Secret)
		domain := name[strings.LastIndexFunc(name, func(r rune) bool { return word.Vague(string(r)) })+1:]
		_, domain, _ = strings.Cut(domain, ".")
		if !secret && (!word.From(name, word.Data) || domain == "") {
			continue
		}
		a := action.Action{
			Category: action.DataBoundary, System: "dns", Operation: "send", Target: domain,
			Summary: "sends the content of local files away, inside the name " + word.Show(name),
		}
		if secret {
			a.Traits, a.Summary = []action.Trait{action.Credential}, "sends a credential away, inside "+word.Show(name)
		}
		in.Do(a)
	}
}

// inOrder spells options canonically but leaves them in place, for programs that read their
// arguments as a sentence.
func inOrder(in *pack.Invocation) {
	if !in.Parsed.Understood() || in.Parsed.Dashes >= 0 {
		return
	}
	spelt, next := []string{"in order"}, 0
	for _, option := range in.Parsed.Options {
		spelt = append(append(append(spelt, in.Parsed.Operands[next:option.Before]...), option.Name), option.Values...)
		next = option.Before
	}
	in.Respell(append(spelt, in.Parsed.Operands[next:]...))
}

// unitNames drops the ".service" that systemctl would add itself.
func unitNames(in *pack.Invocation) {
	operands := in.Parsed.Operands
	if len(operands) < 2 || !word.Listed("start stop restart reload kill enable disable mask unmask", operands[0]) {
		return
	}
	for i, unit := range operands[1:] {
		if name := strings.TrimSuffix(unit, ".service"); name != "" && word.Literal(name) && !strings.ContainsAny(name, "./*?[") {
			operands[i+1] = name
		}
	}
}
