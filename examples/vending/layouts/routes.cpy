      * One route, as the mainframe's RTEMST holds it.
       01  RT-REC.
           05  RT-OFFICE       PIC 9(3).
           05  RT-NO           PIC 9(3).
           05  RT-NAME         PIC X(32).
