# With a deadline, ping sends until it has one answer: the first packet may be lost while the path is resolved.
answers() { said=$(ping -n -c 1 -i 0.2 -w "$patience" -M do -s $(($1 - 28)) -I "$source" "$target" 2>&1); }

# ipoib SOURCE TARGET MTU
ipoib() {
    source=$1 target=$2 mtu=$3
    if answers "$mtu"; then
        report ipoib passed "$mtu bytes"
        return
    fi
    # A smaller path MTU that the kernel knows of, as towards a peer in datagram mode, loses nothing.
    known=$(echo "$said" | sed -n 's/.*mtu *= *\([0-9][0-9]*\).*/\1/p' | head -n 1)
    if [ -n "$known" ] && answers "$known"; then
        report ipoib passed "$known bytes"
    elif answers 84; then
        report ipoib failed "small packets are answered, and those of $mtu bytes are lost"
    else
        case $said in
            *"packets transmitted"* | *nreachable*) report ipoib failed "no answer from $target" ;;
            *) report ipoib untested "$(echo "$said" | head -n 1)" ;;
        esac
    fi
}
