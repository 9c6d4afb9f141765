from benczechmark.cli.main import main

raise SystemExit(main())
