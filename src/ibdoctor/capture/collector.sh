#!/bin/sh
# Prints what this node knows about InfiniBand, for `ibdoctor diagnose`.
# It only reads, writes no file, takes no arguments and does not need root.
# Every program that it starts is spelled out below, and runs under a deadline.

depth=full      # full; quick, for health checks; ports; or counters
root=           # read the files below this folder, and run no program that asks the live system
excluded=       # adapters to leave alone: patterns for the name, PCI address or board id
peers=          # host names to look up
job=            # the Slurm job whose limits and settings are wanted
privileged=     # a root-owned copy of this script, to be run through sudo

MARK='### ibdoctor'
DEVICE_SECONDS=5
PROGRAM_SECONDS=15
QUICK_SECONDS=3
LINK_FILES='state phys_state rate lid sm_lid link_layer'
PCI_FILES='vendor device class current_link_speed current_link_width max_link_speed max_link_width
    aer_dev_fatal aer_dev_nonfatal'
LOG_WORDS='mlx[45]|mlx_|mthca|hfi1|qib|infiniband|ipoib|(^|[^a-z])ib[0-9_ps]|rdma|o2ib|lnet|peer_?mem|AER:|DMAR:'
LOG_WORDS="$LOG_WORDS|AMD-Vi|BAR [0-9]|hardware error|machine check|out of memory|BUG:|kernel BUG|panic|Oops"
LOG_WORDS="$LOG_WORDS|Call Trace|RIP|ainted|[+]0x[0-9a-f]+/0x|end trace|module verification|unsigned module"
REFUSAL='ACCESS_REG(0x805) op_mod(0x1) failed, status bad operation'
PACKAGE_WORDS='verbs|rdma|libmlx|libmthca|infini|ibumad|opensm|psm|ucx|libfabric|mpi|mlnx-ofa|nccl'
JOB_SETTINGS='^(OMPI_MCA|PMIX_MCA|UCX|NCCL|FI|I_MPI|PSM[23]?|MV2|MXM|HCOLL)_'

# ---- Sections and deadlines

frame() { # title, output, status
    printf '%s 1 host=%s time=%s command=%s\n' "$MARK" "$host" "$now" "$1"
    case $2 in
        '') ;;
        *"$MARK"*) printf '%s\n' "$2" | sed "s/^$MARK/.&/" ;;
        *) printf '%s\n' "$2" ;;
    esac
    printf '%s end status=%s\n' "$MARK" "$3"
}

left_out() { frame "not-checked $1" "$2" 0; }
failed() { frame "not-checked $1" "$2" 1; }

# A read that waits for firmware cannot be killed, so this waits for a timer and never for the reader.
within() { # seconds, command...
    if [ -n "$has_deadline" ]; then
        shift
        output=$("$@" 2>&1)
        status=$?
        $report
        return
    fi
    sleep "$1" >/dev/null &
    timer=$!
    shift
    (
        output=$("$@" 2>&1)
        status=$?
        kill -9 "$timer"
        $report
    ) &
    worker=$!
    if wait "$timer"; then
        end_tree "$worker"
        return 124
    fi
    wait "$worker"
}

end_tree() (
    kill -STOP "$1"
    for stat in /proc/[0-9]*/stat; do
        read -r line <"$stat" || continue
        rest=${line##*) ? }
        [ "${rest%% *}" != "$1" ] || end_tree "${line%% *}"
    done
    kill -9 "$1"
)

section() { # report, title, command...
    report=$1 title=$2
    shift 2
    within "$PROGRAM_SECONDS" "$@"
    [ $? != 124 ] || left_out "$title" "no answer in $PROGRAM_SECONDS s"
}

bare() { printf '%s\n' "$output" && return "$status"; }
as_it_is() { frame "$title" "$output" "$status"; }
if_it_worked() { [ "$status" != 0 ] || as_it_is; }
if_it_spoke() { [ -z "$output" ] || frame "$title" "$output" 0; }
if_permitted() {
    if [ "$status" = 0 ] || is_root; then as_it_is; else left_out "${title%% *}" 'needs root (scan --sudo)'; fi
}

is_root() { [ "$(id -u)" = 0 ]; }
has() { [ -z "$root" ] && command -v "$1" >/dev/null; }
run() { # report, command...
    how=$1
    shift
    ! has "$1" || section "$how" "$*" "$@"
}
show() { [ ! -r "$top$1" ] || section if_it_worked "cat $1" head -n 2000 "$top$1"; }

# ---- sysfs

list() { # As `grep -H .` would, without a process.
    for file; do
        [ -r "$file" ] || continue
        while read -r value || [ -n "$value" ]; do
            case $value in '' | 0x0000 | *[a-z]' 0') ;; *) printf '%s:%s\n' "$file" "$value" ;; esac
            value=
        done <"$file"
    done
}

list_in() {
    folder=$1
    shift
    for name; do list "$folder/$name"; done
}

value_of() {
    value=
    [ ! -r "$1" ] || read -r value <"$1"
}

is_pci() { case ${1##*/} in ????*:??:??.?) ;; *) false ;; esac; }

resolve() { # Sets $resolved to the real path, as seen from $top.
    resolved=
    cd -P "$1" 2>/dev/null || return
    resolved=$top${PWD#"$base"}
    cd "$base/" || exit
}

# The lock lasts as long as a stuck reader does, so readers never pile up on one adapter.
is_locked() {
    flock -n 9
    [ $? = 1 ]
}

read_adapter() {
    if is_locked && sleep 1 && is_locked && sleep 1 && is_locked; then return 75; fi
    list_in "$path" node_guid
    if [ "$depth" != counters ]; then
        list_in "$path" sys_image_guid fw_ver board_id hca_type device/device
        [ -z "$address" ] || printf '%s/device -> %s\n' "$path" "$address"
    fi
    for port in "$path"/ports/*; do
        list_in "$port" $LINK_FILES
        [ "$depth" = counters ] || list_in "$port" cap_mask gids/0
        [ "$depth" != full ] || list "$port"/pkeys/*
        # Each counter is a command to the firmware, and one reading of the traffic says nothing.
        case $floods$depth in
            yes*) ;;
            quick) list "$port"/counters/*error* "$port"/counters/link_downed ;;
            *) list "$port"/counters/* "$port"/counters_ext/* ;;
        esac
    done
    return 0
}

locked_read() { read_adapter 9<"$path" 2>/dev/null; }
unless_busy() { [ "$status" != 75 ] && as_it_is; }

is_excluded() {
    value_of "$path/board_id"
    set -f
    set -- $excluded
    set +f
    for pattern; do
        for name in "$device" "$address" "$value"; do
            case $name in $pattern) return 0 ;; esac
        done
    done
    return 1
}

adapter() {
    resolve "$path/device"
    if is_pci "$resolved"; then address=${resolved##*/}; else address=; fi
    if [ -n "$excluded" ] && is_excluded; then
        left_out "$device" 'the site file excludes it'
        partial=yes
        return
    fi
    case $restricted in *" ${address:-none}:"*) floods=yes ;; *) floods= ;; esac
    [ -z "$floods" ] || left_out "the counters of $device" 'reading them floods the kernel log'
    [ "$depth" != counters ] || set_time
    report=unless_busy title="sysfs $device"
    within "$DEVICE_SECONDS" locked_read
    case $? in
        0) usable="$usable $device" && return ;;
        124) failed "$device" "the adapter gave no answer in $DEVICE_SECONDS s" ;;
        *) failed "$device" 'an earlier read of the adapter is still stuck' ;;
    esac
    partial=yes stuck=yes
}

adapters() {
    # Firmware refuses counter reads on a restricted function, and the driver logs each refusal.
    case $log in *"$REFUSAL"*) restricted=$(printf '%s\n' "$log" | grep -F "$REFUSAL" | tail -n 500) ;; esac
    names=
    for path in "$top"/sys/class/infiniband/*; do
        device=${path##*/}
        [ -d "$path" ] || continue
        names="$names $device"
        adapter
    done
    [ ! -d "$top/sys/class" ] || frame 'sysfs devices' "$top/sys/class/infiniband:$names" 0
}

# Each adapter on the bus, with or without a driver, and the bridges above it.
pci_paths() {
    seen=
    for function in "$top"/sys/class/infiniband/*/device \
        $(grep -lsE '^0x(0207|0c06)' "$top"/sys/bus/pci/devices/*/class /dev/null); do
        resolve "${function%/class}" || continue
        folder=$resolved
        case $folder in */device) list_in "$function" $PCI_FILES uevent ;; esac
        while is_pci "$folder"; do
            case $seen in *"$folder "*) break ;; esac
            seen="$seen$folder "
            list_in "$folder" $PCI_FILES
            if resolve "$folder/driver"; then printf '%s/driver -> %s\n' "$folder" "${resolved##*/}"; fi
            folder=${folder%/*}
        done
    done 2>/dev/null
    [ "$depth" != full ] || slots 2>/dev/null
}

slots() { # The labels on the chassis, for whoever must find the card.
    for file in "$top"/sys/bus/pci/slots/*/address; do
        value_of "$file"
        slot=${file%/*}
        for folder in $seen; do
            case ${folder##*/} in "$value".?) printf '%s/slot:%s\n' "$folder" "${slot##*/}" ;; esac
        done
    done
}

system_files() {
    [ -z "$top" ] && [ "$depth" = full ] || list_in "$top" proc/sys/kernel/osrelease
    list_in "$top" proc/uptime sys/class/dmi/id/product_name
    list "$top"/sys/module/mlx[45]_core/version
    for interface in "$top"/sys/class/net/*; do
        [ ! -e "$interface/pkey" ] && [ ! -e "$interface/mode" ] ||
            list_in "$interface" address flags operstate carrier mtu mode pkey parent
    done
    [ "$depth" != full ] || list_in "$top" sys/kernel/kexec_crash_loaded
} 2>/dev/null

# ---- The rest of the node

read_log() { # Sets $log, and $no_log to the reason where there is none.
    report=bare log= no_log=
    if has dmesg; then
        log=$(within "$PROGRAM_SECONDS" dmesg)
    else
        [ -r "$top/var/log/dmesg" ] && log=$(within "$PROGRAM_SECONDS" cat "$top/var/log/dmesg")
    fi
    case $?:$root in
        0:*) ;;
        124:*) no_log="no answer in $PROGRAM_SECONDS s" ;;
        *:) no_log='needs root (scan --sudo)' ;;
        *) no_log='the root has no var/log/dmesg' ;;
    esac
}

kernel_log() {
    if [ -n "$no_log" ]; then
        left_out 'the kernel log' "$no_log"
    else
        title=dmesg output=$(printf '%s\n' "$log" | grep -iE "$LOG_WORDS" | tail -n 1500)
        if_it_spoke
    fi
    log=
}

processes() { # The /proc folders of the programs that match. EL6 has no comm files.
    wanted=$1
    set -- "$top"/proc/[0-9]*/comm
    [ -e "$1" ] || set -- "$top"/proc/[0-9]*/status
    grep -lsxE "(Name:.)?($wanted)" "$@" /dev/null
}

batch_limits() {
    for file in $(processes 'slurmd|pbs_mom|sge_execd|sbatchd'); do
        value_of "$file"
        section if_it_worked "cat /proc/\$(pidof ${value##*[!a-z_]})/limits" grep 'locked memory' "${file%/*}/limits"
    done
}

# srun hands its own caller's environment to this step, so the job's is read from one of its processes.
job_process() {
    grep -lszx "SLURM_JOB_ID=$job" /proc/[0-9]*/environ | while read -r file; do
        grep -Lsz '^IBDOCTOR_STEP=' "$file"
    done | sed 's/[^0-9]//g' | sort -n | tail -n 1
}

job_settings() { tr '\0' '\n' <"$1" | grep -E "$JOB_SETTINGS" | grep -vE '^[^=]*([^P]KEY|TOKEN|SECRET|PASS)'; }

job_state() {
    pid=$(job_process)
    if [ -z "$pid" ]; then
        left_out "the job's limits and settings" 'it has no process on this node'
        return
    fi
    section if_it_worked 'srun cat /proc/self/limits' grep 'locked memory' "/proc/$pid/limits"
    section if_it_spoke env job_settings "/proc/$pid/environ"
    # The job's own MPI is the one to ask, but nobody should run another user's programs.
    if [ -O "/proc/$pid" ]; then
        PATH=$(tr '\0' '\n' <"/proc/$pid/environ" | sed -n 's/^PATH=//p'):$PATH
    fi
}

# Thousands of nodes must not all ask the subnet manager, so only one that has failed to join does.
has_not_joined() {
    for interface in "$top"/sys/class/net/*/pkey; do
        value_of "${interface%/*}/carrier"
        [ "$value" != 0 ] || return 0
    done
    return 1
}

verbs() {
    if [ -z "$partial" ]; then
        run as_it_is ibv_devinfo
    elif [ -z "$stuck" ]; then
        for device in $usable; do run if_it_worked ibv_devinfo -d "$device"; done
    fi
    [ ! -d "$top/dev/infiniband" ] || section if_it_worked 'ls -l /dev/infiniband' folder_listing -lL /dev/infiniband
}

adapter_tools() {
    for device in $usable; do
        case $device in mlx4* | qib* | hfi* | rxe* | siw*) continue ;; esac
        [ ! -e "$top/sys/class/infiniband/$device/device/physfn" ] || continue
        if has mlxlink; then tool=mlxlink; else tool=mstlink; fi
        run if_permitted "$tool" -d "$device" -m -c
    done
    if [ -z "$stuck" ] && has_not_joined; then run if_permitted saquery -g; fi
}

cards_on_the_bus() { lspci -Dnn | grep -iE 'mellanox|infiniband'; }

# Only for what sysfs cannot say: a link on an old kernel, ACS above an adapter that serves GPUs, a card with no device.
pci_tools() {
    has lspci || return 0
    [ -n "$names" ] || section if_it_spoke "lspci -Dnn | grep -iE 'mellanox|infiniband'" cards_on_the_bus
    for device in $usable; do
        resolve "$top/sys/class/infiniband/$device/device" || continue
        [ ! -e "$resolved/physfn" ] || continue
        if is_pci "$resolved" && [ ! -e "$resolved/current_link_speed" ]; then
            run if_it_worked lspci -Dvv -s "${resolved##*/}"
        fi
        if is_pci "${resolved%/*}" && [ -d "$top/sys/module/nvidia" ]; then
            bridge=${resolved%/*}
            run if_it_worked lspci -Dvv -s "${bridge##*/}"
        fi
    done
}

rpm_packages() { rpm -qa | grep -E "$PACKAGE_WORDS"; }
deb_packages() { dpkg -l | grep -E "^ii +[^ ]*($PACKAGE_WORDS)"; }
mpi_build() { ompi_info | grep -E 'Open MPI:|Prefix:|MCA (btl|pml|mtl|osc|plm|pmix|ess):'; }
folder_listing() { (cd "$top$2" && ls $1); }
firewall_rules() { rules=$(iptables -S) && printf '%s\n' "$rules" | head -n 200; }

software() {
    [ -n "$top" ] && [ -r "$top/proc/sys/kernel/osrelease" ] || run if_it_worked uname -r
    run if_it_worked ofed_info -s
    ! has rpm || section if_it_spoke "rpm -qa | grep -E '$PACKAGE_WORDS'" rpm_packages
    ! has dpkg || section if_it_spoke "dpkg -l | grep -E '$PACKAGE_WORDS'" deb_packages
    ! has ompi_info || section if_it_worked ompi_info mpi_build
    run if_it_worked ucx_info -v
    show /etc/os-release
    show /proc/cmdline
}

networks() {
    run if_it_spoke firewall-cmd --state
    ! has iptables || section if_permitted 'iptables -S' firewall_rules
    mounts=$top/proc/1/mounts
    [ -r "$mounts" ] || mounts=$top/proc/mounts
    section if_it_worked 'grep rdma /proc/mounts' grep -sE 'proto=rdma|@o2ib' "$mounts"
    show /proc/fs/nfsd/portlist
    # opensm.conf and opensm.log can hold the fabric's keys, so neither is read.
    if [ -n "$(processes opensm)" ]; then
        show /etc/opensm/partitions.conf
        show /etc/rdma/partitions.conf
    fi
}

recent_crash() {
    file=$(find "$top/var/crash" -maxdepth 2 \( -name vmcore-dmesg.txt -o -name 'dmesg.*' \) -mtime -30 | sort | tail -n 1)
    [ -n "$file" ] && tail -n 150 "$file"
}

crashes() {
    [ -d "$top/var/crash" ] || return 0
    section if_it_worked 'ls /var/crash' folder_listing -1 /var/crash
    section if_it_worked 'tail /var/crash/*/vmcore-dmesg.txt' recent_crash
}

# What depends on who asks, and so is never left to the privileged copy.
own_view() {
    [ -z "$job" ] || job_state
    [ -n "$top$job$SUDO_USER" ] || frame 'ulimit -l' "$(ulimit -l)" 0
    [ "$depth" != full ] || [ -z "$peers" ] || run if_it_answered getent hosts $peers
}
if_it_answered() { case $status in 0 | 2) frame "$title" "$output" 0 ;; esac; }

node() {
    read_log
    adapters
    [ "$depth" != counters ] || return 0
    section if_it_spoke 'sysfs pci' pci_paths
    section if_it_spoke 'sysfs system' system_files
    [ "$depth" != ports ] || return 0
    kernel_log
    show /proc/modules
    batch_limits
    verbs
    run if_it_worked ip addr
    [ "$depth" = full ] || return 0
    adapter_tools
    pci_tools
    software
    networks
    crashes
}

# Timers are a third of a health check's work, so it first tries to finish under a single one.
in_one_go() {
    has_deadline=yes
    node 2>/dev/null
}

# ---- Start

set_time() {
    now=$(date +%s.%N)
    case $now in *[!0-9.]* | *.) now=${now%.*} ;; esac
}

set_host() {
    if [ -n "$root" ]; then
        value_of "$top/etc/hostname"
        [ -n "$value" ] || value_of "$top/proc/sys/kernel/hostname"
    else
        value_of "$top/proc/sys/kernel/hostname"
        value=${SLURMD_NODENAME:-${value:-$(uname -n)}}
    fi
    case $value in *[!A-Za-z0-9._-]*) host= ;; *) host=$value ;; esac
}

main() {
    export LC_ALL=C PATH="$PATH:/usr/sbin:/usr/bin:/sbin:/bin"
    # In a container that shares the host's network, IBDOCTOR_ROOT says where the host's files are.
    [ -z "$SUDO_USER" ] || IBDOCTOR_ROOT=
    base=${root:-${IBDOCTOR_ROOT:-/}} usable= partial= stuck= restricted= has_deadline=
    CDPATH='' cd -P "$base" || exit 2
    base=${PWD%/}
    top=${base:+.}
    set_host
    set_time
    case $depth in full | quick) own_view ;; esac
    if [ -z "$privileged" ]; then
        report=bare
        { [ "$depth" = quick ] && within "$QUICK_SECONDS" in_one_go; } || node
    elif ! sudo -n "$privileged"; then
        failed 'what needs root' "sudo -n $privileged failed"
        node
    fi
    frame finished '' 0
}

main </dev/null 2>/dev/null
