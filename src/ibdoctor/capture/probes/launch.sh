# A shell cannot listen, and nodes differ in the interpreters that they have.
python() {
    for each in python3 /usr/libexec/platform-python python2; do
        if has "$each"; then "$each" "$@"; return; fi
    done
    echo "neither perl nor python is installed"
    return 127
}

has_perl() { perl -MSocket -e 1 2>/dev/null; }

# Listens on a port of the kernel's choice, as a launcher does, and reads nothing from it.
listen() {
    if has_perl; then
        perl -MSocket -e '$| = 1; socket(S, PF_INET, SOCK_STREAM, 0) && bind(S, sockaddr_in(0, INADDR_ANY))
            && listen(S, 8) or die "$!\n"; print "ready ", (sockaddr_in(getsockname(S)))[0], "\n"; sleep'
    else
        python -u -c 'import signal, socket; s = socket.socket(); s.bind(("", 0)); s.listen(8)
print("ready %d" % s.getsockname()[1]); signal.pause()'
    fi
}

connect() {
    if has_perl; then
        perl -MSocket -e 'socket(S, PF_INET, SOCK_STREAM, 0); $SIG{ALRM} = sub { die "timed out\n" }; alarm $ARGV[2];
            connect(S, sockaddr_in($ARGV[1], inet_aton($ARGV[0]))) or die "$!\n"' "$@"
    else
        python -c 'import socket, sys
socket.create_connection((sys.argv[1], int(sys.argv[2])), int(sys.argv[3]))' "$@"
    fi
}

try_tcp() {
    [ -n "$port" ] || { report tcp untested "the peer could not listen: $server_said"; return; }
    said=$(connect "$address" "$port" "$patience" 2>&1)
    case $? in
        0) report tcp passed ;;
        127) report tcp untested "$said" ;;
        *) report tcp failed "$address port $port: $(last_line "$said")" ;;
    esac
}

try_ssh() {
    has ssh || { report ssh untested "ssh is not installed"; return; }
    if said=$(within $((patience * 3)) ssh -4 -n -x -o BatchMode=yes -o ConnectTimeout="$patience" \
        -o ControlPath=none -o ForwardAgent=no "$peer" true 2>&1); then
        report ssh passed
    else
        report ssh failed "$(last_line "${said:-timed out}")"
    fi
}

launch() {
    find_peer ssh tcp || return 0
    try_tcp &
    other=$!
    try_ssh
    wait "$other"
}
