#!/usr/bin/env bash
# isolate.sh COMMAND...: runs it as root in namespaces and control groups of its own, which end
# with it. The machine's network, mounts and settings are left as they were.
set -euo pipefail

if [[ ${1:-} == --inside ]]; then
  shift
  ip link set lo up
  hierarchies=$(awk '$3 ~ /^cgroup/ { print $2, $3, $4 }' /proc/mounts)
  mount -t sysfs -o ro none /sys
  mount -t tmpfs none /sys/fs/cgroup
  while read -r folder type options; do
    mkdir "$folder"
    [[ $type == cgroup2 ]] && options=rw
    mount -t "$type" -o "$options" none "$folder"
  done <<<"$hierarchies"

  mount -t tmpfs none /run
  for folder in /etc /var /opt /usr/libexec; do
    layer=/run/layers$folder
    mkdir -p "$layer/upper" "$layer/work"
    mount -t overlay -o "lowerdir=$folder,upperdir=$layer/upper,workdir=$layer/work" none "$folder"
  done

  # Only the settings of this network are writable. The kubelet insists on some others, so it is
  # shown plain files with the values that it wants.
  mount --bind /proc/sys /proc/sys
  mount --bind /proc/sys/net /proc/sys/net
  mount -o remount,bind,ro /proc/sys
  for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
    kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
    file=$(mktemp -p /run)
    echo "${setting#*=}" >"$file"
    mount --bind -o ro "$file" "/proc/sys/${setting%=*}"
  done
  mount --make-rshared /
  exec catatonit -- "$@"
fi

if [[ $EUID != 0 || ! -d /sys/fs/cgroup/memory ]]; then
  echo "A private cluster needs root and cgroup v1. Name a cluster of your own instead." >&2
  exit 2
fi

# Children of the present groups, so that their limits still apply.
groups=()
while IFS=: read -r _ controllers path; do
  controllers=${controllers#name=}
  parent=/sys/fs/cgroup/${controllers:-unified}$path
  [[ -d $parent ]] || continue
  groups+=("$parent/mathvote-cluster-$$")
  mkdir "${groups[-1]}"
  if [[ $controllers == cpuset ]]; then
    cp "$parent/cpuset.cpus" "$parent/cpuset.mems" "${groups[-1]}"
  fi
done </proc/self/cgroup

remove_groups() {
  for _ in {1..50}; do
    find "${groups[@]}" -depth -type d -exec rmdir {} + 2>/dev/null || true
    ls -d "${groups[@]}" 2>/dev/null | grep -q . || return 0
    sleep 0.2
  done
}
trap remove_groups EXIT

(
  for group in "${groups[@]}"; do echo $BASHPID >"$group/cgroup.procs"; done
  exec unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc \
    --propagation private "$0" --inside "$@"
)
