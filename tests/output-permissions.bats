# Owners, groups, modes and ACLs of output files.
# bats file_tags=posix:permissions

load common
load pir-flatten/helpers

setup() {
	enter_scratch
	umask 022
	copy_example model
	chmod 644 model/*
}

get_modes() {
	stat -c %a "$@" | xargs
}

# Root can use any user and group. Other users use their own name and their last group.
get_other_ownership() {
	if ((EUID == 0)); then echo 1234:5678; else echo "$EUID:$(id -G | awk '{ print $NF }')"; fi
}

@test "a replaced file keeps its owner, group and mode, and new external data gets them" {
	: >m.onnx
	chown "$(get_other_ownership)" m.onnx
	chmod 640 m.onnx
	for _ in new-data replaced-data; do
		pir2onnx --external-data model m.onnx
		assert_equal "$(stat -c '%u:%g %a' m.onnx m.onnx.data | uniq)" "$(get_other_ownership) 640"
	done
}

@test "replaced external data is no more readable than its model" {
	pir2onnx --external-data model m.onnx
	assert_equal "$(get_modes m.onnx m.onnx.data)" "644 644"
	chmod 600 m.onnx
	pir2onnx --external-data model m.onnx
	assert_equal "$(get_modes m.onnx m.onnx.data)" "600 600"
}

@test "a replaced file keeps its ACL, and does not gain the default ACL of its directory" {
	mkdir out
	touch out/{with,without}.onnx
	chmod 600 out/with.onnx
	setfacl -m u:1234:r out/with.onnx
	setfacl -dm u:4321:rw out
	getfacl -n out/*.onnx >expected
	pir2onnx model out/with.onnx
	pir2onnx model out/without.onnx
	getfacl -n out/*.onnx | diff - expected
}

@test "a new output is no more readable than its weights" {
	for modes in 600:600 640:640 604:604 444:644 400:600 666:644; do
		chmod "${modes%:*}" model/inference.pdiparams
		pir2onnx --external-data model m.onnx
		pir2onnx --tar model m.tar
		assert_equal "$(stat -c %a m.* | uniq)" "${modes#*:}"
		rm m.*
	done
}

@test "a group can read a new output only if it can read the weights" {
	chmod 600 model/inference.pdiparams
	setfacl -m u:1234:r model/inference.pdiparams
	pir2onnx model acl.onnx
	assert_equal "$(get_modes model/inference.pdiparams acl.onnx)" "640 600"
	setfacl -b model/inference.pdiparams
	chown "$(get_other_ownership)" model/inference.pdiparams
	chmod 640 model/inference.pdiparams
	pir2onnx model m.onnx
	[[ $(stat -c '%a %g' m.onnx) == @("600 "*|"640 $(stat -c %g model/inference.pdiparams)") ]]
}

@test "a new output is no more readable than its archive, or than a side file in its tar" {
	for archive in model.tar model.tar.gz; do
		tar -caf $archive model
		for mode in 644 600; do
			chmod $mode $archive
			pir2onnx $archive m.onnx
			assert_equal "$(get_modes m.onnx)" $mode
			rm m.onnx
		done
	done
	(umask 077 && echo 'label_list: [cat]' >model/inference.yml)
	pir2onnx --tar model m.tar
	assert_equal "$(get_modes m.tar)" 600
}
