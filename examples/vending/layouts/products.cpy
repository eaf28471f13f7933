      * One use of a product code, as the mainframe's PRDMST holds it.
       01  PR-REC.
           05  PR-CODE         PIC 9(5).
           05  PR-FROM         PIC 9(8).
           05  PR-TO           PIC 9(8).
           05  PR-KANA         PIC X(40).
           05  PR-JAN          PIC X(13).
           05  PR-VOLUME-ML    PIC 9(4)     COMP.
      * H for hot, C for cold.
           05  PR-TEMP         PIC X.
           05  PR-PER-CASE     PIC S9(3)    COMP-3.
      * Yen a unit.
           05  PR-COST         PIC S9(5)V99 COMP-3.
