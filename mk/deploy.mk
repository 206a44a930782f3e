# PaddleOCR, RapidOCR and RapidLayout load converted models. Needs `mk/setup test` and SHARED.

.PHONY: test-deploy

# In an empty network namespace, a toolkit can't download a model to use instead of the converted one.
test-deploy: all
	$(TEST_ENV) unshare --map-root-user --net bats tests/deploy
