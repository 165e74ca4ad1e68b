survey() {
    echo "hostname $(uname -n)"
    for program in "$@"; do
        if has "$program"; then echo "program $program"; fi
    done
    ip -o -4 addr show up | while read -r _ interface _ address _; do
        net=/sys/class/net/$interface
        echo "address $interface $address mtu $(cat "$net/mtu") type $(cat "$net/type")"
    done
    # Accounts below 1000 are the system's, and 65534 is nobody.
    ps -eo uid=,stat=,user= 2>/dev/null |
        awk -v me="$(id -u)" '$1 >= 1000 && $1 != 65534 && $1 != me && $2 ~ /^R/ && !seen[$3]++ { print "user", $3 }'
}

# A dead name server makes every miss slow, and a few misses say enough.
names() {
    misses=0
    for name in "$@"; do
        found=$(address_of "$name")
        echo "lookup $name ${found:-none}"
        [ -n "$found" ] || misses=$((misses + 1))
        [ "$misses" -lt 5 ] || break
    done
}
