# Every time, owner and mode is fixed, so that one commit and the same tools give the same bytes.
version: 2
project_name: caveat

before:
  hooks: [deploy/package-files.sh]

builds:
  - main: ./cmd/caveat
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath, -buildvcs=true] # the stamp from git is what caveat version prints
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    builds_info: { owner: root, group: root, mode: 0755, mtime: "{{ .CommitDate }}" }
    files:
      - src: LICENSE
        info: &text { owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}" }
      - { src: README.md, info: *text }
      - { src: docs/*, info: *text }
      - { src: build/THIRD-PARTY-LICENSES, strip_parent: true, info: *text }
      - { src: build/man/*, dst: man/man1, strip_parent: true, info: *text }
      - { src: build/completions/*, dst: completions, strip_parent: true, info: *text }

nfpms:
  - formats: [deb]
    maintainer: caveat maintainers
    homepage: https://github.com/caveat-gate/caveat
    license: Apache-2.0
    section: devel
    description: |-
      gate between an AI agent and what it can do
      caveat works out what each of an agent's tool calls really does, holds the
      few that matter until a person approves exactly that act, and leaves signed
      receipts. Each user turns it on with "caveat init", and must run
      "caveat uninstall" before this package is removed.
    mtime: "{{ .CommitDate }}"
    contents:
      - { src: LICENSE, dst: /usr/share/doc/caveat/copyright, file_info: *text }
      - { src: build/THIRD-PARTY-LICENSES, dst: /usr/share/doc/caveat/, file_info: *text }
      - { src: README.md, dst: /usr/share/doc/caveat/, file_info: *text }
      - { src: docs/*, dst: /usr/share/doc/caveat/docs/, file_info: *text }
      - { src: build/man/*, dst: /usr/share/man/man1/, file_info: *text }
      - { src: build/completions/caveat.bash, dst: /usr/share/bash-completion/completions/caveat, file_info: *text }
      - { src: build/completions/_caveat, dst: /usr/share/zsh/vendor-completions/, file_info: *text }
      - { src: build/completions/caveat.fish, dst: /usr/share/fish/vendor_completions.d/, file_info: *text }

checksum:
  name_template: checksums.txt

changelog:
  disable: true # CHANGELOG.md is written, not generated

release:
  draft: true
