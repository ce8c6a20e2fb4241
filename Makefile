DATA ?= ../shared/data

.PHONY: bench cluster-test

bench:
	python -m benchmarks.verbs $(DATA) $(OPTIONS)

cluster-test:
	scripts/cluster-test
