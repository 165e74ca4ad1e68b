is_listening() { grep -qs ":$(printf %04X "$1") 0*:0000 0A" /proc/net/tcp /proc/net/tcp6; }

# From another socket's cores a healthy adapter looks slow. A job may not own the near ones.
near_adapter() {
    if has stdbuf; then set -- stdbuf -oL "$@"; fi
    cores=$(cat "/sys/class/infiniband/$device/device/local_cpulist" 2>/dev/null)
    if taskset -c "$cores" true 2>/dev/null; then exec taskset -c "$cores" "$@"; else exec "$@"; fi
}

# serve PROGRAM OPTION...
serve() {
    port=18515
    while is_listening "$port"; do port=$((port + 1)); done
    near_adapter "$@" -p "$port" &
    server=$!
    until is_listening "$port"; do
        kill -0 "$server" 2>/dev/null || { wait "$server"; return; }
        sleep 0.1
    done
    echo "ready $port"
    wait "$server"
}

# measure CHANNEL COLUMN UNIT PROGRAM OPTION...
measure() {
    channel=$1 column=$2 unit=$3
    shift 3
    [ -n "$port" ] || { report "$channel" untested "the peer's $1 did not start: $server_said"; return; }
    find_peer "$channel" || return 0
    said=$(within $((patience * 6)) near_adapter "$@" -p "$port" "$address" 2>&1)
    ended=$?
    printf '%s\n' "$said"
    value=$(printf '%s\n' "$said" | awk -v n="$column" '/#bytes/ { on = 1 } on && $1 ~ /^[0-9]+$/ { print $n; exit }')
    if [ "$ended" -eq 0 ] && [ -n "$value" ]; then
        report "$channel" measured "$value $unit"
        return
    fi
    case $said in
        *"Couldn't connect to"*) report "$channel" untested "perftest's TCP connection failed; try --tests launch" ;;
        *) explain_failure ;;
    esac
}

explain_failure() {
    if [ "$ended" -gt 128 ] && ! printf '%s\n' "$said" | grep -q 'remote address'; then
        # A firewall that drops the TCP connection ends the same way as a dead path.
        report "$channel" untested "perftest hung before it had set up; try --tests launch"
        return
    fi
    reason=$(printf '%s\n' "$said" | grep -m 1 -iE "error|fail|unable|couldn't" | sed 's/^ *//')
    case $reason in
        *"to socket"* | *"from socket"* | *"Failed to exchange"*)
            # No RDMA has been tried yet: the server gave up, or is of another version.
            report "$channel" untested "perftest's two ends did not agree; compare their versions ($reason)"
            ;;
        *) report "$channel" failed "${reason:-it did not finish}" ;;
    esac
    return 1
}
