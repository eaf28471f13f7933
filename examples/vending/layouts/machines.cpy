      * One vending machine, as the mainframe's VMMST holds it.
       01  VM-REC.
           05  VM-NO           PIC 9(8).
           05  VM-ROUTE.
               10  VM-OFFICE   PIC 9(3).
               10  VM-ROUTE-NO PIC 9(3).
           05  VM-MAKER        PIC X.
           05  VM-MODEL        PIC X(8).
           05  VM-SERIAL       PIC X(14).
           05  VM-SITE         PIC X(42).
           05  VM-ADDRESS      PIC X(82).
           05  VM-SPOT         PIC X(26).
      * Zero where the date is unknown.
           05  VM-INSTALLED    PIC 9(8)    COMP-3.
      * The site owner's share, in percent.
           05  VM-COMMISSION   PIC S9(2)V9 COMP-3.
           05  FILLER          PIC X(6).
