"""Names that mean the same in every project. Folded, singular, and joined by _ in a phrase."""

# Languages and everyday tools: a project cannot configure what they are.
LANGUAGES = """
    python python3 py javascript js ecmascript es6 typescript ts java kotlin scala groovy clojure
    rust golang c c++ cpp c# csharp f# objective_c swift ruby php perl lua haskell ocaml elixir
    erlang dart julia zig nim fortran cobol lisp prolog matlab assembly solidity bash zsh sh shell
    powershell posix unix linux ubuntu debian fedora macos mac osx windows wsl terminal
    command_line cmd latex git vim neovim nvim emacs nano tmux vscode vs_code excel flexbox flex
    sql_server glsl cuda x86 arm64 dotnet .net jvm
"""

# Formats and protocols. A project has data in them, so "the json" is the project's.
FORMATS = """
    html html5 css css3 scss sass svg xml xpath json jsonl yaml yml toml csv markdown sql regex
    regexp regular_expression glob cron crontab http https http2 http3 tcp udp ip ipv4 ipv6 dns dhcp
    icmp ftp sftp smtp imap ssh tls ssl ascii unicode utf8 utf_8 utf_16 base64 iso iso_8601 semver
    jsx webassembly wasm
"""

# Commands, standard functions, keywords and error codes.
BUILTINS = """
    grep egrep rg ripgrep sed awk jq yq xargs tar gzip gunzip unzip zip curl wget rsync scp chmod
    chown chgrp umask sudo ls cd pwd mkdir rmdir rm cp mv ln wc uniq du df ps htop lsof netstat
    nslookup dig traceroute ifconfig iptables nohup pkill tee tr tail cat dd mktemp strace ulimit
    systemctl journalctl openssl gpg keygen ffmpeg imagemagick gcc clang gdb valgrind apt brew
    homebrew pacman printf echo pipefail shebang heredoc stdin stdout stderr /dev/null /etc/hosts
    /etc/passwd /etc/fstab localhost sigint sigterm sigkill sighup sigsegv sigpipe enoent eacces
    eperm eexist epipe emfile enospc eaddrinuse econnrefused econnreset etimedout enotfound eof
    rebase squash stash cherry_pick reflog bisect worktree submodule amend fast_forward
    detached_head force_push force_with_lease gitignore .gitignore .gitkeep .gitattributes .bashrc
    .zshrc .bash_profile useeffect usestate usememo usecallback useref usecontext usereducer
    uselayouteffect useid usetransition forwardref settimeout setinterval cleartimeout setimmediate
    requestanimationframe addeventlistener queryselector queryselectorall getelementbyid
    preventdefault stoppropagation innerhtml innertext textcontent localstorage sessionstorage
    indexeddb structuredclone parseint parsefloat isnan tostring tofixed foreach flatmap indexof
    findindex splice unshift padstart encodeuri encodeuricomponent btoa atob abortcontroller
    weakmap weakset bigint typeof instanceof keyof readonly const var let nan undefined async await
    yield lambda nonlocal elif kwargs isinstance enumerate len repr staticmethod classmethod
    dataclass namedtuple defaultdict deque frozenset deepcopy itertools functools asyncio pathlib
    argparse datetime strftime strptime venv virtualenv pickle f_string fstring __init__
    __init__.py __name__ __main__ __str__ __repr__ __slots__ __new__ __call__ __all__ __pycache__
    lru_cache typeerror valueerror keyerror indexerror attributeerror referenceerror syntaxerror
    stopiteration nullpointerexception hashmap hashset treemap btreemap arraylist linkedlist
    stringbuilder hashcode vec refcell rc arc unwrap dyn impl defer malloc calloc realloc sizeof
    memcpy strlen constexpr volatile extern unique_ptr shared_ptr nullptr inner_join left_join
    right_join outer_join cross_join self_join group_by order_by union_all having coalesce nullif
    truncate upsert varchar jsonb timestamptz row_number dense_rank cte vacuum div span iframe href
    noopener z_index box_sizing border_box justify_content align_items flex_grow flex_basis
    inline_block nth_child media_query pseudo_class pseudo_element viewport aria doctype
    cache_control etag content_type samesite httponly user_agent vlookup xlookup entrypoint
    peerdependencies devdependencies node_env npx npm_ci exec ctrl_c ctrl_d ctrl_z yyyy_mm_dd
    git_config ssh_config npm_cache where_clause cascade on_delete ilike savepoint autoincrement
    visibility text_overflow white_space object_fit aspect_ratio keyframes calc clamp blame
    diffstat stdlib media_query omit satisfies untar tarball basename dirname realpath uname whoami
    chroot fdisk pgrep getopts shopt
"""

# Software that a project may run and configure, so its name alone is weak evidence.
PRODUCTS = """
    node nodejs node.js deno bun npm pnpm yarn nvm pip pipx poetry uv conda cargo rustup maven
    gradle cmake makefile dockerfile docker podman docker_compose kubernetes k8s kubectl helm
    terraform ansible nginx apache systemd postgres postgresql psql pg_dump mysql mariadb sqlite
    mongodb mongo redis memcached elasticsearch kafka rabbitmq dynamodb graphql grpc protobuf react
    vue vue.js angular svelte nextjs next.js nuxt express express.js nestjs jquery redux rxjs
    lodash axios zod prisma tailwind bootstrap webpack vite babel esbuild eslint prettier jest
    vitest mocha cypress playwright selenium django flask fastapi sqlalchemy pydantic celery pytest
    unittest mypy ruff numpy pandas polars scipy matplotlib sklearn pytorch tensorflow jupyter
    dataframe rails activerecord laravel spring hibernate junit tokio serde flutter swiftui android
    ios xcode unity github gitlab github_actions aws s3 ec2 gcp azure chrome firefox safari
    devtools intellij package.json package_lock.json tsconfig tsconfig.json pyproject.toml
    requirements.txt cargo.toml go.mod go.sum node_modules prometheus spark airflow tsc
"""

# The left of a dotted name from a standard library: os.path.join, Array.from, std::move.
NAMESPACES = """
    os sys re json math time datetime random itertools functools collections asyncio pathlib shutil
    subprocess typing logging str list dict np pd df plt torch array object promise string number
    date map set symbol reflect intl console document window process fs path react fmt strings
    strconv errors context sync io std system arrays optional integer
"""

# The left of a hyphenated name in CSS or HTTP: flex-direction, content-length.
PREFIXES = "flex font text border background grid align justify margin padding overflow box content"

# Ideas of the field. A question about one of these is rarely about the project.
CONCEPTS = """
    closure hoisting currying memoization memoisation recursion tail_call tail_recursion monad
    functor monoid polymorphism inheritance encapsulation abstraction composition covariance
    contravariance idempotent idempotency idempotence immutable mutable immutability hashable
    iterable iterator generator coroutine goroutine decorator metaclass mixin trait lifetime
    ownership borrowing generics destructuring comprehension coercion truthy falsy nullish
    shadowing overloading overriding duck_typing static_typing dynamic_typing statically_typed
    dynamically_typed strongly_typed structural_typing type_erasure type_guard type_hint
    discriminated_union utility_type pure_function side_effect higher_order arrow_function
    template_literal optional_chaining ternary walrus dunder context_manager abstract_class
    virtual_function destructor raii pointer smart_pointer pass_by_reference pass_by_value
    by_reference by_value shallow_copy deep_copy deep_clone garbage_collection garbage_collected
    reference_counting segfault segmentation_fault stack_overflow buffer_overflow memory_leak
    undefined_behavior mutex semaphore spinlock deadlock livelock race_condition concurrency
    parallelism multithreading multiprocessing single_threaded thread_safe atomicity zombie_process
    daemon inode symlink symbolic_link hard_link soft_link syscall file_descriptor virtual_memory
    context_switch endianness endian twos_complement floating_point ieee_754 bitwise xor modulo
    big_o amortized np_complete np_hard turing_complete binary_search linear_search quicksort
    mergesort heapsort timsort quick_sort merge_sort bubble_sort insertion_sort radix_sort
    stable_sort topological_sort dijkstra bfs dfs breadth_first depth_first dynamic_programming
    backtracking greedy linked_list hash_table hash_map binary_tree bst avl red_black b_tree trie
    heap priority_queue bloom_filter merkle_tree dag lru fifo lifo levenshtein fibonacci factorial
    palindrome anagram consistent_hashing eventual_consistency acid oltp olap nosql orm crud etl
    normal_form normalization denormalization primary_key foreign_key composite_key surrogate_key
    clustered_index covering_index window_function materialized_view stored_procedure mvcc wal
    isolation_level dirty_read phantom_read optimistic_locking pessimistic_locking sharding n+1
    two_phase_commit raft paxos quorum cqrs event_sourcing backpressure throughput
    dependency_injection inversion_of_control singleton liskov solid dry yagni kiss tdd bdd ddd oop
    functional_programming mvc mvvm rest restful soap rpc hateoas xss csrf ssrf sql_injection
    clickjacking mitm ddos owasp nonce hmac aes rsa md5 sha sha1 sha256 sha_256 symmetric
    asymmetric public_key private_key diffie_hellman rainbow_table pkce mtls hsts totp subnet cidr
    nat vpn arp bgp mtu quic cname mx reverse_proxy forward_proxy long_polling preflight loopback
    debounce debouncing throttle specificity event_bubbling event_delegation prop_drilling
    tree_shaking polyfill transpiler compiler interpreter linker bytecode jit ast repl abi ffi
    commonjs esm iife ajax wcag pwa spa ssg virtual_machine hypervisor cgroup raid gradient_descent
    backpropagation overfitting regularization softmax sigmoid relu eigenvalue eigenvector
    dot_product cosine_similarity standard_deviation variance p_value logarithm derivative integral
    prime_number snake_case camelcase camel_case kebab_case pascalcase crlf lf bom unix_timestamp
    unix_epoch leap_year gpl lgpl agpl mit copyleft lgtm wysiwyg saas paas iaas semantic_versioning
    technical_debt code_smell hash_collision hash_function cache_stampede thundering_herd
    cache_invalidation database_index stateless stateful superset first_class lazy_evaluation
    short_circuit lexical_scope variadic reflection introspection monkey_patching type_inference
    type_narrowing mapped_type conditional_type sum_type pattern_matching autoboxing
    operator_precedence integer_overflow off_by_one bitmask bit_shift cache_line page_fault
    thread_pool green_thread actor_model pub_sub crdt vector_clock split_brain leader_election
    sliding_window two_pointer ring_buffer circular_buffer skip_list union_find adjacency_list
    spanning_tree state_machine finite_automaton lookahead lookbehind backreference capture_group
    non_greedy cartesian_product subquery cardinality star_schema data_lake data_warehouse
    design_pattern factory_pattern observer_pattern builder_pattern strategy_pattern
    adapter_pattern law_of_demeter separation_of_concerns cohesion coupling cyclomatic_complexity
    continuous_integration continuous_delivery trunk_based gitflow scrum kanban fuzzing
    property_based mutation_testing zero_day zero_trust least_privilege timing_attack replay_attack
    stacking_context margin_collapse reflow repaint microtask macrotask reconciliation
    controlled_component strict_mode use_strict neural_network machine_learning gnu bios uefi lan
    wan usb mime bson ide gui repl faq mvp kpi okr rfc ieee ansi nvme jdk jre llvm simd risc wip
    tldr slug boilerplate atomic regression_test smoke_test fuzz_test load_test dependency_cycle
    circular_dependency circular_import peer_dependency transitive_dependency syntactic_sugar
    magic_number guard_clause early_return yak_shaving bikeshedding rubber_duck code_review
    pair_programming refactoring heuristic invariant deterministic nondeterministic declarative
    imperative synchronous asynchronous blocking_io non_blocking reentrant preemptive starvation
    thrashing contention jitter ephemeral canonical orthogonal isomorphic homomorphic commutative
    associative transitive bijection permutation combinatorics quantile percentile median
    tokenization lexer parse_tree ebnf thunk trampoline continuation combinator lambda_calculus
    partial_application referential_transparency arity predicate accessor getter setter rvalue
    lvalue move_semantics vtable name_mangling heisenbug dead_code source_map minification bundler
    shim hot_reload code_splitting semantic_html progressive_enhancement responsive_design
    above_the_fold referential_integrity composite_index partial_index inverted_index write_ahead
    read_replica cold_start horizontal_scaling vertical_scaling high_availability fault_tolerance
    failover cache_miss cache_hit write_through magic_method data_race memory_barrier kernel
    userspace file_system bootloader firmware port_forwarding ssh_tunnel dns_record self_signed
    certificate_authority digital_signature ciphertext plaintext phishing brute_force honeypot
    privilege_escalation path_traversal prototype_pollution supply_chain programming_language
    lexical_scoping test_driven fork_bomb leaky_abstraction sentinel null_coalescing
    nullish_coalescing pull_request osi_layer photosynthesis entropy inflation osmosis dna
"""

# Ideas of which there is only one, so that "the" points at nothing in the project.
UNIQUES = """
    event_loop gil global_interpreter_lock dom virtual_dom shadow_dom box_model osi cap_theorem
    borrow_checker temporal_dead_zone prototype_chain call_stack same_origin_policy halting_problem
    loopback_address subnet_mask
    three_way_handshake tcp_handshake tls_handshake single_responsibility garbage_collector
    staging_area spread_operator sticky_bit pythagorean quadratic_formula golden_ratio
    speed_of_light speed_of_sound boiling_point freezing_point melting_point
"""

# Things that a project has its own of. They can be defined, but "how does X work" is about ours.
PRACTICES = """
    cors csp jwt oauth oauth2 oidc saml sso rbac 2fa mfa bcrypt argon2 salt hashing encryption
    authentication authorization websocket sse polling webhook middleware cookie cdn ttl proxy
    load_balancer rate_limiting throttling backoff exponential_backoff circuit_breaker pagination
    caching replication partitioning transaction connection_pool lazy_loading eager_loading
    hydration ssr csr service_worker web_worker monorepo microservice monolith serverless sdk
    mock stub spy fixture unit_test integration_test linter lockfile uuid ulid guid checksum
    serialization latency bandwidth sla slo canary blue_green feature_flag message_queue pod
    statefulset daemonset configmap ingress sidecar embedding tokenizer llm rag utc gmt cpu gpu ram
    a11y i18n l10n hash ssd url uri png jpeg jpg webp gif pdf mp4 env_var environment_variable
"""

# Listed above, but also everyday words or features of a product: "how does ownership work".
AMBIGUOUS = """
    ownership lifetime inheritance composition reconciliation reflection generator rest solid dry
    kiss median variance visibility let having blame span excel assembly inflation derivative arc
    sharding normalization throttle debounce debouncing concurrency failover csrf code_review slug
    pull_request hot_reload dependency_injection tokenization compiler interpreter daemon kernel
    omit cascade truncate coupling backpressure throughput boilerplate refactoring heuristic jitter
    cold_start read_replica lambda entrypoint localhost
"""

# Real words that are one key away from a term, and so are no slip for it.
LOOK_ALIKES = """
    catching coaching demon grade hosting liner memorization nests prolong settler sever shading
    sharing sparing spice stout upset weakest widows
"""
