# make            build build/penstock and libpenstock; installs no system package
# make run        build and start a broker, with its data in .data
# make demo       the same, with sample traffic, a stuck queue and three mishaps to put right
# make cluster-demo  the same traffic, on a scratch PostgreSQL and three nodes
# make check      the fast tests
# make test       every test, on the optimised build and on a sanitised one
# make torture    simulation, power cuts, damage, kills, fuzzing and a soak, at length
# make coverage   which branches of core/broker and store the tests take
# make lint       formatting, static analysis and the rules on layers
# make bench      speed and memory, beside ActiveMQ, Artemis, RabbitMQ, NATS and Mosquitto
# make bench-short  the comparison with other brokers alone, roughly, in under ten minutes
# make peers      bridges to real ActiveMQ, Artemis and RabbitMQ, under kills
# make jms-control  the JMS suite on a real ActiveMQ broker, to compare
# make generate   rewrite the files that come from tables in the code
# make install    honours PREFIX, LIBDIR and DESTDIR; PGO=yes installs the faster build/pgo/penstock
# make dist       a source tarball that builds with no network
# make deb        Debian packages, built from that; honours DEB_VERSION
#
# All but plain `make`, `generate`, `install` and `dist` first install the packages that they lack.
# PENSTOCK_INSTALL=no turns that off. `test`, `torture`, `peers` and `bench` also need micromamba.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
ZSH_FOLDER ?= site-functions
DATA ?= .data
CLANG ?= clang
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g -flto=auto
CPPFLAGS ?= -D_FORTIFY_SOURCE=2

JOBS := $(shell nproc)
MAKEFLAGS += --no-builtin-rules --no-print-directory $(if $(filter 0,$(MAKELEVEL)),-j$(JOBS))
.DELETE_ON_ERROR:
.SECONDARY:

LIBRARIES = libevent_core libevent_extra libmicrohttpd libcurl jansson cjose libssl libcrypto ldap pam sqlite3 libpq inih libxxhash zlib libpcre2-8 expat
# Debian has no pkg-config file for Proton's core alone. Elsewhere, try -lqpid-proton-core.
PROTON ?= -l:libqpid-proton-core.so.10
LANGUAGE = -std=c11 -D_GNU_SOURCE -iquote . -Icore -Itests
WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wwrite-strings $(WERROR)
# Copying a slice as one vector stalls if its halves were just stored. And GCC on x86 clears a struct
# with an instruction that is slower to start than a call of memset().
if_accepted = $(shell $(CC) $(1) -Werror -E -xc /dev/null >/dev/null 2>&1 && echo $(1))
TUNING := -fno-plt -fno-tree-slp-vectorize $(call if_accepted,-mstringop-strategy=libcall)
HARDENING = -fstack-protector-strong -fstack-clash-protection
# -g1 gives reports their lines, and compiles faster than -g, which a debugger needs for variables.
SANITIZERS = -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(shell pkg-config --cflags $(LIBRARIES)) -MMD -MP -c -o $@ $<
LINK = -pthread -Wl,--as-needed,-z,relro,-z,now -o $@ $^ $(shell pkg-config --libs $(LIBRARIES)) $(PROTON) -lm

SOURCES := $(sort $(filter-out core/client/%,$(shell find core http store -name '*.c')))
OBJECTS := $(SOURCES:.c=.o) assets.o
UNIT_SOURCES := $(wildcard tests/unit/*.c tests/support/*.c)
UNIT_OBJECTS := $(UNIT_SOURCES:.c=.o) $(filter-out core/daemon/%,$(OBJECTS))
BROKER_OBJECTS := $(filter core/base/% core/format/% core/os/% core/message/% core/broker/%,$(OBJECTS))
SIMULATION_OBJECTS := $(patsubst %.c,%.o,$(wildcard tests/sim/*.c tests/sim/stored/*.c)) tests/support/dice.o \
	$(BROKER_OBJECTS) $(filter store/%,$(OBJECTS))
CLUSTER_SIMULATION_OBJECTS := $(patsubst %.c,%.o,$(wildcard tests/sim/cluster/*.c tests/sim/stored/*.c)) \
	tests/support/dice.o $(patsubst %,tests/sim/%.o,coverage fail memory_disk messages routing setup topology) \
	$(BROKER_OBJECTS) $(filter core/cluster/%,$(OBJECTS))
CLIENT_OBJECTS := $(patsubst %.c,%.o,$(wildcard core/client/*.c))
LIBRARY_OBJECTS := $(CLIENT_OBJECTS) core/message/java_values.o core/message/property.o \
	$(patsubst %.c,%.o,$(wildcard core/proto/openwire/codec/*.c)) \
	$(patsubst %,core/base/%.o,buffer fields memory reader slice status template text) \
	$(patsubst %,core/format/%.o,endpoint java_text keywords url) core/os/clock.o core/os/tls_client.o
FUZZ_OBJECTS := $(patsubst %.c,%.o,$(wildcard tests/fuzz/*.c)) tests/sim/memory_disk.o $(CLIENT_OBJECTS) \
	$(filter-out core/daemon/% core/cli/% core/net/% store/%,$(OBJECTS)) store/common/codec.o

# A source tarball brings these along. A clone gets them from npm.
VENDOR := $(or $(wildcard webui/vendor),webui/node_modules)
VENDOR_ASSETS = \
	/vendor/preact.js=$(VENDOR)/preact/dist/preact.module.js \
	/vendor/hooks.js=$(VENDOR)/preact/hooks/dist/hooks.module.js \
	/vendor/htm.js=$(VENDOR)/htm/dist/htm.module.js \
	/vendor/uplot.js=$(VENDOR)/uplot/dist/uPlot.esm.js \
	/vendor/uplot.css=$(VENDOR)/uplot/dist/uPlot.min.css \
	/vendor/uplot-licence.txt=$(VENDOR)/uplot/LICENSE \
	/vendor/preact-licence.txt=$(VENDOR)/preact/LICENSE \
	/vendor/htm-licence.txt=$(VENDOR)/htm/LICENSE
VENDOR_FETCHED = $(filter webui/node_modules/%,$(VENDOR)/.installed)
CONSOLE_FILES := $(sort $(shell find webui/src -type f))
CONSOLE_ASSETS := $(foreach file,$(CONSOLE_FILES),$(file:webui/src%=%)=$(file)) $(VENDOR_ASSETS)

VERSION := $(shell sed -n 's/.*PENSTOCK_VERSION "\(.*\)"/\1/p' core/base/version.h)
SONAME = libpenstock.so.0
TARBALL ?= build/penstock-$(VERSION).tar.gz
SHARE = $(DESTDIR)$(PREFIX)/share

JMS_SUITES = build/jms/jakarta/.built build/jms/javax/.built
CLIENT_PROGRAMS = build/client/sanitized build/client/threads
HARNESSES = build/simulation build/sanitized/simulation build/cluster-simulation \
	build/sanitized/cluster-simulation build/threads/penstock build/fuzz/fuzzer

.PHONY: all run demo cluster-demo check test torture torture-soak torture-fuzz torture-rest torture-cluster coverage jms-control peers lint bench bench-short generate install install-library dist deb clean build-tools pgo-tools

BROKER = $(if $(filter yes,$(PGO)),build/pgo/penstock,build/penstock)

all: $(BROKER) build/library/$(SONAME)

build-tools:
	@packaging/dependencies check build

build/penstock: $(OBJECTS:%=build/release/%)
build/pgo/penstock: $(OBJECTS:%=build/pgo/%)
build/penstock build/pgo/penstock:
	@echo "link    $@"
	@$(CC) $(CFLAGS) $(TUNING) $(HARDENING) $(LDFLAGS) $(LINK)

# Profile-guided optimisation, with GCC: this build counts what runs, and build/pgo uses the counts.
build/training/penstock: $(OBJECTS:%=build/training/%)
	@echo "link    $@"
	@$(CC) $(CFLAGS) -g0 -fprofile-generate $(LDFLAGS) $(LINK)

build/profile/.trained: build/training/penstock packaging/train
	@echo "train   $<"
	@rm -rf $(@D)
	@packaging/train $<
	@touch $@

# The tests start it thousands of times, and relocating the sanitizers' data is a fifth of a start.
build/sanitized/penstock: $(OBJECTS:%=build/sanitized/%)
	@echo "link    $@"
	@$(CC) $(SANITIZERS) -no-pie $(LINK)

LINK_LIBRARY = -shared -pthread -o $@ $(filter %.o,$^) -Wl,-soname,$(SONAME),--as-needed,-z,relro,-z,now \
	-Wl,--version-script=core/client/exports.map,--gc-sections $(shell pkg-config --libs libssl libcrypto zlib) -lm

build/library/$(SONAME): $(LIBRARY_OBJECTS:%=build/library/%) core/client/exports.map
	@echo "link    $@"
	@$(CC) $(CFLAGS) $(HARDENING) $(LDFLAGS) -Wl,-z,defs $(LINK_LIBRARY)

build/sanitized/$(SONAME): $(LIBRARY_OBJECTS:%=build/sanitized/%) core/client/exports.map
	@echo "link    $@"
	@$(CC) $(SANITIZERS) $(LINK_LIBRARY)

build/threads/$(SONAME): $(LIBRARY_OBJECTS:%=build/threads/%) core/client/exports.map
	@echo "link    $@"
	@$(CC) -fsanitize=thread $(LINK_LIBRARY)

# Built as a user's program is, against an install. The tests run it on the library beside its name.
build/client/sanitized: CHECKER = $(SANITIZERS)
build/client/threads: CHECKER = -g -fsanitize=thread
$(CLIENT_PROGRAMS): build/client/%: $(wildcard tests/client/*) build/client/.installed build/%/$(SONAME)
	@echo "link    $@"
	@$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) $(CHECKER) -pthread -o $@ $(filter %.c,$^) \
		$$(PKG_CONFIG_PATH=build/client/root/lib/pkgconfig pkg-config --cflags --libs penstock)

build/client/.installed: build/library/$(SONAME) core/client/penstock.h $(wildcard docs/examples/*)
	@$(MAKE) -s install-library DESTDIR= PREFIX=$(CURDIR)/$(@D)/root LIBDIR=$(CURDIR)/$(@D)/root/lib
	@touch $@

build/threads/penstock: $(OBJECTS:%=build/threads/%)
	@echo "link    $@"
	@$(CC) -fsanitize=thread $(LINK)

build/sanitized/unit-tests: $(UNIT_OBJECTS:%=build/sanitized/%)
	@echo "link    $@"
	@$(CC) $(SANITIZERS) $(LINK) -lcmocka

build/simulation: $(SIMULATION_OBJECTS:%=build/release/%)
build/cluster-simulation: $(CLUSTER_SIMULATION_OBJECTS:%=build/release/%)
build/simulation build/cluster-simulation:
	@echo "link    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(LINK)

build/sanitized/simulation: $(SIMULATION_OBJECTS:%=build/sanitized/%)
build/sanitized/cluster-simulation: $(CLUSTER_SIMULATION_OBJECTS:%=build/sanitized/%)
build/sanitized/simulation build/sanitized/cluster-simulation:
	@echo "link    $@"
	@$(CC) $(SANITIZERS) $(LINK)

build/fuzz/fuzzer: $(FUZZ_OBJECTS:%=build/fuzz/%)
	@echo "link    $@"
	@$(CLANG) $(SANITIZERS) -fsanitize=fuzzer $(LINK)

build/covered/penstock: $(OBJECTS:%=build/covered/%)
build/covered/unit-tests: $(UNIT_OBJECTS:%=build/covered/%)
build/covered/simulation: $(SIMULATION_OBJECTS:%=build/covered/%)
build/covered/penstock build/covered/unit-tests build/covered/simulation:
	@echo "link    $@"
	@$(CC) --coverage $(LINK) -lcmocka

build/bare-sqlite: $(patsubst %.c,build/release/%.o,tests/bench/bare_sqlite.c store/sqlite/tables/database.c \
		$(wildcard core/base/*.c core/format/*.c core/os/*.c))
	@echo "link    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(LINK)

build/mqtt-load: $(patsubst %.c,build/release/%.o,tests/bench/mqtt_load.c core/proto/mqtt/codec/packet.c \
		$(wildcard core/base/*.c) core/os/clock.c)
	@echo "link    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(LINK)

build/nats-load build/reply-load: build/%-load: build/release/tests/bench/%_load.o \
		$(patsubst %.c,build/release/%.o,$(addprefix core/cli/bench/,client.c tally.c workload.c) \
		core/cli/connect.c core/net/socket_stream.c $(wildcard core/base/*.c core/format/*.c core/os/*.c))
	@echo "link    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $(LINK)

build/release/%.o: %.c | build-tools
	@echo "compile $<"
	@mkdir -p $(@D)
	@$(COMPILE) $(CPPFLAGS) $(CFLAGS) $(TUNING) $(HARDENING)

# -dumpbase gives both builds the same name for a file's counts.
PROFILED = $(CPPFLAGS) $(CFLAGS) $(TUNING) $(HARDENING) -dumpbase build/profile/$*

pgo-tools: build-tools
	@[ -n "$(call if_accepted,-fprofile-partial-training)" ] || { \
		echo "Profile-guided optimisation needs GCC 10 or later; set CC to that, or PGO=no." >&2; exit 1; }

build/training/%.o: %.c | pgo-tools
	@echo "compile $< for training"
	@mkdir -p $(@D)
	@$(COMPILE) $(PROFILED) -g0 -fprofile-generate

# What the training has not reached is optimised as usual, and not for size.
build/pgo/%.o: %.c build/profile/.trained
	@echo "compile $< with its profile"
	@mkdir -p $(@D)
	@$(COMPILE) $(PROFILED) -fprofile-use -fprofile-correction -fprofile-partial-training

build/library/%.o: %.c | build-tools
	@echo "compile $< for the library"
	@mkdir -p $(@D)
	@$(COMPILE) $(CPPFLAGS) $(CFLAGS) $(HARDENING) -fPIC

build/sanitized/%.o: %.c | build-tools
	@echo "compile $< with sanitizers"
	@mkdir -p $(@D)
	@$(COMPILE) $(SANITIZERS) -fPIC

build/threads/%.o: %.c | build-tools
	@echo "compile $< with ThreadSanitizer"
	@mkdir -p $(@D)
	@$(COMPILE) -g1 -fsanitize=thread -fPIC

build/covered/%.o: %.c | build-tools
	@echo "compile $< with counters"
	@mkdir -p $(@D)
	@$(COMPILE) $(if $(filter core/message/% core/broker/% store/%,$<),--coverage,-O1)

build/fuzz/%.o: override CC = $(CLANG)
build/fuzz/%.o: WARNINGS =
build/fuzz/%.o: %.c | build-tools
	@echo "compile $< for fuzzing"
	@mkdir -p $(@D)
	@$(COMPILE) $(SANITIZERS) -fsanitize=fuzzer-no-link

build/%/assets.o: build/assets.c
	@mkdir -p $(@D)
	@$(COMPILE)

build/assets.c: packaging/embed-console Makefile $(CONSOLE_FILES) $(VENDOR_FETCHED)
	@mkdir -p $(@D)
	@packaging/embed-console $(CONSOLE_ASSETS) >$@

%/node_modules/.installed: %/package-lock.json | build-tools
	cd $* && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

build/jms/%/.built: tests/jms/%.xml tests/jms/suite $(wildcard tests/jms/*/*.java)
	@echo "compile the JMS suite for $*.jms"
	@mkdir -p build/jms
	@flock build/jms tests/jms/suite build $*
	@touch $@

build/bench/.prepared: $(wildcard tests/bench/peers/*)
	tests/bench/peers/prepare
	@touch $@

build/bench/mosquitto/.installed: | build/postgresql/.installed
	@rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge mosquitto
	@touch $@

build/bench/rabbitmq/.installed: | build/postgresql/.installed
	@rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge 'rabbitmq-server=4'
	@touch $@

# Debian 12's Go is too old for NATS.
build/bench/nats/nats-server: | build/postgresql/.installed
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D)/go --override-channels --channel conda-forge 'go-nocgo>=1.26'
	CGO_ENABLED=0 GOBIN=$(CURDIR)/$(@D) $(@D)/go/bin/go install github.com/nats-io/nats-server/v2@v2.15.3
	@rm -rf $(@D)/go

build/venv/.installed: tests/requirements.txt
	$(PYTHON) -m venv build/venv
	build/venv/bin/pip install --quiet --requirement $<
	@touch $@

# Debian 12 has it only in the package of the whole server, which an install would start.
build/promtool:
	@mkdir -p build/prometheus
	@if command -v promtool >/dev/null; then ln -s "$$(command -v promtool)" $@; else \
		cd build/prometheus && apt-get download -qq prometheus && dpkg-deb -x ./*.deb . && \
		mv usr/bin/promtool ..; fi
	@rm -rf build/prometheus

# The same goes for this one.
build/slapd/.unpacked:
	@mkdir -p $(@D)
	@cd $(@D) && apt-get download -qq slapd && dpkg-deb -x ./*.deb . && rm ./*.deb
	@touch $@

# And for these. The libraries are those of HAProxy's that a machine may lack.
build/proxies/.unpacked:
	@mkdir -p $(@D)
	@cd $(@D) && apt-get download -qq nginx libnginx-mod-stream haproxy \
		$$(apt-cache depends --recurse --important haproxy | grep -E '^lib(lua|opentracing|jemalloc)') && \
		for package in ./*.deb; do dpkg-deb -x "$$package" . || exit; done && rm ./*.deb
	@touch $@

build/etcd/.unpacked:
	@mkdir -p $(@D)
	@cd $(@D) && apt-get download -qq etcd-server && dpkg-deb -x ./*.deb . && rm ./*.deb
	@touch $@

# Debian 12 has PostgreSQL 15, and some settings that can end a session came with 17.
build/postgresql/.installed:
	@command -v micromamba >/dev/null || { \
		echo "Missing: micromamba, which installs PostgreSQL 17 or later from conda-forge for the tests." >&2; \
		echo "Install it as its manual says, put it on the PATH, and run make again." >&2; exit 1; }
	@rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge 'postgresql>=17'
	@touch $@

# Debian 12 has no Helm. The rule above says what to do if micromamba is missing.
build/helm/.installed: | build/postgresql/.installed
	@rm -rf $(@D)
	micromamba create --quiet --yes --prefix $(CURDIR)/$(@D) --override-channels --channel conda-forge kubernetes-helm
	@touch $@

run:
	@packaging/dependencies install build
	@$(MAKE) build/penstock
	@exec build/penstock serve --data $(DATA) $(ARGS)

demo:
	@packaging/dependencies install build demo
	@$(MAKE) build/penstock
	@exec $(PYTHON) packaging/demo.py build/penstock $(ARGS)

cluster-demo:
	@packaging/dependencies install build demo cluster
	@$(MAKE) build/penstock
	@exec $(PYTHON) packaging/cluster_demo.py build/penstock

check:
	@packaging/dependencies install build test
	@$(MAKE) build/penstock build/sanitized/unit-tests
	@PYTHON=$(PYTHON) tests/run fast

test:
	@packaging/dependencies install build test jms fuzz deb appliance
	@$(MAKE) build/penstock build/sanitized/penstock build/sanitized/unit-tests \
		tests/node_modules/.installed build/venv/.installed build/promtool \
		build/proxies/.unpacked build/etcd/.unpacked build/helm/.installed \
		build/slapd/.unpacked build/postgresql/.installed $(JMS_SUITES) $(HARNESSES) $(CLIENT_PROGRAMS)
	@PYTHON=$(PYTHON) tests/run all

torture:
	@packaging/dependencies install build test jms fuzz deb appliance
	@$(MAKE) build/penstock build/jms/jakarta/.built build/postgresql/.installed $(HARNESSES) \
		build/venv/.installed build/etcd/.unpacked tests/node_modules/.installed $(CLIENT_PROGRAMS)
	@$(MAKE) --output-sync -j3 torture-soak torture-fuzz torture-rest
	@$(MAKE) torture-cluster
	@unset MAKEFLAGS MAKELEVEL; $(TORTURE) appliance/test_package.py

# The soak and the fuzzers go by the clock, so they run beside the rest.
TORTURE = cd tests && PENSTOCK_TORTURE=1 $(PYTHON) -m pytest -q -rP

torture-soak:
	@$(TORTURE) crash/test_soak.py

torture-fuzz:
	@$(TORTURE) -n $(JOBS) fuzz

torture-rest:
	@$(TORTURE) -n $(JOBS) --ignore crash/test_soak.py crash sim interop/test_openapi.py

torture-cluster:
	@$(TORTURE) -n $(JOBS) cluster
	@cd tests && for store in postgresql cluster; do \
		PENSTOCK_TEST_STORE=$$store $(PYTHON) -m pytest -q -n $(JOBS) -m "not slow" scenarios || exit; done
	@for verb in run amqp; do PENSTOCK_TEST_STORE=cluster tests/jms/suite $$verb jakarta || exit; done

coverage:
	@packaging/dependencies install build test jms
	@$(MAKE) build/covered/penstock build/covered/unit-tests build/covered/simulation \
		build/venv/.installed build/jms/jakarta/.built $(CLIENT_PROGRAMS)
	@PYTHON=$(PYTHON) tests/coverage

jms-control:
	@packaging/dependencies install build jms
	@$(MAKE) $(JMS_SUITES)
	@for api in jakarta javax; do PYTHON=$(PYTHON) tests/jms/suite control $$api || exit; done

peers:
	@packaging/dependencies install build test jms bench
	@$(MAKE) build/penstock build/bench/.prepared build/bench/rabbitmq/.installed
	@cd tests && $(PYTHON) -m pytest -q -rP -n $(JOBS) peers

lint:
	@packaging/dependencies install build lint
	@$(MAKE) build/venv/.installed tests/node_modules/.installed webui/node_modules/.installed
	@C_FLAGS="$(LANGUAGE) -idirafter core/client $(WARNINGS) \
		-isystem $$(pkg-config --variable=includedir libpq)" tests/lint/run

# The figures are those of the package, which is built with PGO.
MEASURED = $(if $(filter no,$(PGO)),build/penstock,build/pgo/penstock)
bench bench-short: export PENSTOCK_BINARY = $(CURDIR)/$(MEASURED)
COMPARISON = $(MEASURED) build/bare-sqlite build/nats-load build/reply-load build/bench/.prepared \
	build/bench/rabbitmq/.installed build/bench/nats/nats-server

bench-short:
	@packaging/dependencies install build test jms bench
	@$(MAKE) $(COMPARISON)
	@cd tests && PENSTOCK_BENCH_SHORT=1 $(PYTHON) -m bench.compare

bench:
	@packaging/dependencies install build test jms bench
	@$(MAKE) $(COMPARISON) build/mqtt-load build/bench/mosquitto/.installed tests/node_modules/.installed
	@cd tests && $(PYTHON) -m bench.compare && $(PYTHON) -m bench.scale && $(PYTHON) -m bench.cluster && \
		$(PYTHON) -m bench.history && $(PYTHON) -m bench.mqtt && node bench/console.js && $(PYTHON) -m bench.loads

generate: build/penstock
	build/penstock config defaults >etc/penstock.conf
	build/penstock reference >docs/reference.md
	build/penstock idioms >docs/idioms.md
	build/penstock typescript >webui/api.d.ts

install: all install-library
	install -D -m 755 $(BROKER) $(DESTDIR)$(PREFIX)/bin/penstock
	install -D -m 644 -t $(SHARE)/penstock etc/*
	install -D -m 644 -t $(SHARE)/doc/penstock README.md docs/LICENSE docs/*.md docs/*.png docs/*.svg
	$(BROKER) manual 1 | install -D -m 644 /dev/stdin $(SHARE)/man/man1/penstock.1
	$(BROKER) manual 5 | install -D -m 644 /dev/stdin $(SHARE)/man/man5/penstock.conf.5
	$(BROKER) completion bash | install -D -m 644 /dev/stdin $(SHARE)/bash-completion/completions/penstock
	$(BROKER) completion zsh | install -D -m 644 /dev/stdin $(SHARE)/zsh/$(ZSH_FOLDER)/_penstock
	$(BROKER) completion fish | install -D -m 644 /dev/stdin $(SHARE)/fish/vendor_completions.d/penstock.fish

install-library: build/library/$(SONAME)
	install -D -m 644 $< $(DESTDIR)$(LIBDIR)/libpenstock.so.$(VERSION)
	ln -sf libpenstock.so.$(VERSION) $(DESTDIR)$(LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libpenstock.so
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/include core/client/penstock.h
	install -D -m 644 -t $(SHARE)/doc/libpenstock-dev/examples docs/examples/*.c
	sed 's,@PREFIX@,$(PREFIX),;s,@LIBDIR@,$(LIBDIR),;s,@VERSION@,$(VERSION),' packaging/penstock.pc.in | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/penstock.pc

dist: $(VENDOR_FETCHED)
	@mkdir -p build
	tar --create --gzip --file $(TARBALL) --sort=name --owner=0 --group=0 --mode=go+rX,go-w \
		--exclude=__pycache__ --exclude=.ruff_cache --exclude=tests/node_modules \
		--transform='s,^webui/node_modules,webui/vendor,;s,^,penstock-$(VERSION)/,' \
		Makefile README.md .clang-* core docs etc http packaging store tests webui/*.* webui/src \
		$(foreach asset,$(VENDOR_ASSETS),$(lastword $(subst =, ,$(asset))))

deb:
	@packaging/dependencies install build deb
	@$(MAKE) dist
	@packaging/build-deb $(TARBALL) $(or $(DEB_VERSION),$(VERSION))

clean:
	rm -rf build webui/node_modules tests/node_modules

-include $(shell find build/release build/training build/pgo build/library build/sanitized build/threads build/covered build/fuzz -name '*.d' 2>/dev/null)
