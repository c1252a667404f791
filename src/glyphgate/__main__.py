from glyphgate.cli.main import main

raise SystemExit(main())
