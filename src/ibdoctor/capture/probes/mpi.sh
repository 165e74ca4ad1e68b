# sees FILE
sees() {
    if [ -x "$1" ]; then echo "ready 0"; else echo "it cannot see $1; give a shared folder with --shared-dir"; fi
}

neither() {
    report mpi untested "$1"
    report transport untested "$1"
}

# exchange PROGRAM LAUNCHER...
exchange() {
    program=$1
    shift
    [ -n "$port" ] || { neither "on the peer, $server_said"; return; }
    [ -x "$program" ] || { neither "$(sees "$program")"; return; }
    has "$1" || { neither "$1 is not installed"; return; }
    [ -z "$peer_addresses" ] || find_peer mpi transport || return 0
    said=$(within $((patience * 8)) "$@" "$program" $((patience * 8 + 5)) 2>&1)
    printf '%s\n' "$said"
    ranks=$(printf '%s\n' "$said" | grep -o 'ibdoctor-rank host=.*')
    case $said in
        *"attempt to run as root"*) neither "Open MPI refuses to run as root; run the test as an ordinary user" ;;
        *"ibdoctor-misplaced"*) neither "the launcher did not start one job with one rank on each node; see --launcher" ;;
        *) judge_exchange ;;
    esac
}

judge_exchange() {
    if [ "$(printf '%s\n' "$ranks" | grep -c host=)" -ne 2 ]; then
        report mpi failed "$(printf '%s\n' "$said" | grep -v ibdoctor- | grep -m 1 '[[:alpha:]]' || echo "it hung")"
        return 1
    fi
    report mpi passed
    case $ranks in
        *transport=tcp*) report transport failed "the messages went over TCP" ;;
        *transport=unknown*) report transport untested "the ranks used neither TCP nor an RDMA device" ;;
        *) report transport passed ;;
    esac
}
