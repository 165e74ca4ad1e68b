# A launcher that hangs leaves its ssh behind, and a daemon on the peer. Both carry the mark of $job.
end_strays() {
    for file in $(grep -ls "[i]bdoctor_job_$job" /proc/[0-9]*/environ /proc/[0-9]*/cmdline); do
        file=${file#/proc/}
        kill -s KILL "${file%/*}" 2>/dev/null
    done
}

# Open MPI hands its own variables on to its daemons.
run_job() {
    within "$longest" env "OMPI_MCA_ibdoctor_job_$job=1" "PRTE_MCA_ibdoctor_job_$job=1" "$@"
    end_strays
}

unseen() { echo "it cannot see $1; give a shared folder with --shared-dir"; }

# The peer waits, so that it can clear up. host FILE
host() {
    [ -x "$1" ] || { unseen "$1"; return; }
    echo "ready 0"
    sleep "$deadline"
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
    [ -x "$program" ] || { neither "$(unseen "$program")"; return; }
    has "$1" || { neither "$1 is not installed"; return; }
    [ -z "$peer_addresses" ] || find_peer mpi transport || return 0
    longest=$((patience * 8)) started=$(date +%s)
    said=$(run_job "$@" "$program" $((longest + 5)) 2>&1)
    printf '%s\n' "$said"
    ranks=$(printf '%s\n' "$said" | grep -o 'ibdoctor-rank host=.*')
    case $said in
        *"attempt to run as root"*) neither "Open MPI refuses to run as root; run the test as an ordinary user" ;;
        *"ibdoctor-misplaced"*) neither "the launcher did not start one job with one rank on each node; see --launcher" ;;
        *) judge_exchange ;;
    esac
}

why_it_failed() {
    if [ $(($(date +%s) - started)) -lt "$longest" ]; then
        printf '%s\n' "$said" | grep -v ibdoctor- | grep -m 1 '[[:alpha:]]'
    elif [ "$(printf '%s\n' "$said" | grep -c ibdoctor-limit)" -lt 2 ]; then
        echo "it hung for $longest s before both ranks had started"
    else
        echo "both ranks started, and then it hung for $longest s"
    fi
}

judge_exchange() {
    if [ "$(printf '%s\n' "$ranks" | grep -c host=)" -ne 2 ]; then
        report mpi failed "$(why_it_failed)"
        return 1
    fi
    report mpi passed
    case $ranks in
        *transport=tcp*) report transport failed "the messages went over TCP" ;;
        *transport=unknown*) report transport untested "the ranks used neither TCP nor an RDMA device" ;;
        *) report transport passed ;;
    esac
}
