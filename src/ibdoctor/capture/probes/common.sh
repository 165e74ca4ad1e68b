# What every step needs. The caller sets $deadline, and for a trial $label, $peer and $peer_addresses.
# The step has a process group of its own, and descriptor 3 closes when ibdoctor goes away.
PATH=$PATH:/usr/sbin:/sbin LC_ALL=C
export LC_ALL

# For a step whose processes leave its group.
end_strays() { :; }

end_group() {
    trap '' TERM
    kill -s TERM 0
    sleep 2
    end_strays
    kill -s KILL 0
}

supervise() {
    (read -r _ <&3; end_group) >/dev/null 2>&1 &
    (sleep "$deadline"; end_group) >/dev/null 2>&1 &
    exec 3<&-
    "$@"
    status=$?
    trap '' TERM
    kill -s TERM 0
    exit "$status"
}

has() { command -v "$1" >/dev/null 2>&1; }

# timeout(1) would leave the process group, and so outlive a Ctrl-C.
within() {
    seconds=$1
    shift
    "$@" &
    child=$!
    (sleep "$seconds"; kill "$child"; sleep 3; kill -s KILL "$child") >/dev/null 2>&1 &
    timer=$!
    wait "$child" 2>/dev/null
    ended=$?
    kill "$timer" 2>/dev/null
    return "$ended"
}

# report CHANNEL OUTCOME [NOTE]
report() { printf '%s: %s %s%s\n' "$label" "$1" "$2" "${3:+: $3}"; }

last_line() { printf '%s\n' "$1" | tr -d '\r' | grep '[[:alpha:]]' | tail -n 1; }

address_of() {
    case $1 in
        *[!0-9.]*) within 5 getent ahostsv4 "$1" | { read -r found _; echo "$found"; } ;;
        *) echo "$1" ;;
    esac
}

# Sets $address. A name that leads to any other machine is not followed: that machine was not asked for.
find_peer() {
    address=$(address_of "$peer")
    case " $peer_addresses " in *" ${address:-none} "*) return 0 ;; esac
    for channel in "$@"; do report "$channel" untested "the peer's name does not resolve to an address of the peer"; done
    return 1
}
